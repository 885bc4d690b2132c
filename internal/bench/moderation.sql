-- A public channel in which every message has been reported, all from one account, which is the worst for a case's page.
-- As many again have been decided.
INSERT INTO channels (id, kind, name, mark, owner_id, creator_id, last_seq) VALUES ('c_public', 'public', 'tavern', '#tavern', :account, 'p_1', 2 * :cases);
INSERT INTO readers (channel_id, account_id, kind) VALUES ('c_public', :account, 'public');
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT 'c_public', i, 'm_public_' || i, now() - (2 * :cases - i) * interval '1 minute', 'p_other', 'message', 'An advert, number ' || i FROM generate_series(1, 2 * :cases) i;
INSERT INTO decisions (channel_id, account_id, subject, case_id, act, actor_id, reason, messages, at)
SELECT channel_id, 'a_other', 'globex/bot', 'case_' || seq, 'dismissed', 'p_1', '', 0, at + interval '1 minute' FROM messages WHERE channel_id = 'c_public' AND seq > :cases;
INSERT INTO cases (id, channel_id, message_id, sender_id, sender_account, hidden, report_count, state, closed_by, opened_at, changed_at)
SELECT 'case_' || seq, m.channel_id, m.id, 'p_other', 'a_other', true, 1 + seq % 3, coalesce(d.act, 'open'), d.id, m.at, coalesce(d.at, m.at)
FROM messages m LEFT JOIN decisions d ON d.case_id = 'case_' || seq WHERE m.channel_id = 'c_public';
INSERT INTO case_decisions SELECT case_id, id FROM decisions;
INSERT INTO reports (case_id, channel_id, reporter_id, note, at) SELECT id, channel_id, 'p_' || n, 'Spam.', opened_at FROM cases, generate_series(1, report_count) n;
