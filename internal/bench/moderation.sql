-- A public channel in which every message has been reported.
INSERT INTO channels (id, kind, name, mark, owner_id, creator_id, last_seq) VALUES ('c_public', 'public', 'tavern', '#tavern', :account, 'p_1', :cases);
INSERT INTO readers (channel_id, account_id, kind) VALUES ('c_public', :account, 'public');
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT 'c_public', i, 'm_public_' || i, now() - (:cases - i) * interval '1 minute', 'p_other', 'message', 'An advert, number ' || i FROM generate_series(1, :cases) i;
INSERT INTO cases (id, channel_id, message_id, sender_account, from_outside, opened_at, changed_at)
SELECT 'case_' || seq, channel_id, id, 'a_other', true, at, at FROM messages WHERE channel_id = 'c_public';
INSERT INTO reports (case_id, reporter_id, note) SELECT id, 'p_1', 'Spam.' FROM cases;
