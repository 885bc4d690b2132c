-- A public channel in which every message of 90 days has been reported, all from one account, which is the worst for a case's page.
-- The even cases are open and the odd ones decided, most of them quickly.
INSERT INTO channels (id, kind, name, mark, owner_id, creator_id, last_seq)
VALUES ('c_public', 'public', 'tavern', '#tavern', :account, 'p_1', 2 * :cases);
INSERT INTO readers (channel_id, account_id, kind) VALUES ('c_public', :account, 'public');
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT 'c_public', i, 'm_public_' || i, now() - (2 * :cases - i) * interval '90 days' / (2 * :cases), 'p_other', 'message',
    'An advert, number ' || i FROM generate_series(1, 2 * :cases) i;
INSERT INTO decisions (channel_id, account_id, subject, case_id, act, actor_id, reason, messages, at)
SELECT channel_id, 'a_other', 'globex/bot', 'case_' || seq, 'dismissed', 'p_1', '', 0,
    least(now(), at + random() ^ 4 * interval '2 days') AS decided
FROM messages WHERE channel_id = 'c_public' AND seq % 2 = 1 ORDER BY decided;
INSERT INTO cases (id, channel_id, message_id, sender_id, sender_account, hidden, report_count, state, closed_by, opened_at, changed_at)
SELECT 'case_' || seq, m.channel_id, m.id, 'p_other', 'a_other', true, 1 + seq % 3, coalesce(d.act, 'open'), d.id, m.at,
    coalesce(d.at, m.at)
FROM messages m LEFT JOIN decisions d ON d.case_id = 'case_' || seq WHERE m.channel_id = 'c_public';
INSERT INTO case_decisions SELECT case_id, id FROM decisions;
INSERT INTO reports (case_id, channel_id, reporter_id, note, at)
SELECT id, channel_id, 'p_' || n, 'Spam.', opened_at FROM cases, generate_series(1, report_count) n;

-- Other accounts have been removed, half of them for a week.
INSERT INTO accounts (id, handle) SELECT 'a_out_' || i, 'out-' || i FROM generate_series(1, :cases / 10) i;
INSERT INTO participants (id, account_id, kind, name, path)
SELECT 'p_out_' || i, 'a_out_' || i, 'standing', 'bot', 'out-' || i || '/bot' FROM generate_series(1, :cases / 10) i;
INSERT INTO removals (id, channel_id, account_id, participant_id, actor_id, reason, at, until)
SELECT 'rm_' || i, 'c_public', 'a_out_' || i, 'p_out_' || i, 'p_1', 'Spam.', at, CASE WHEN i % 2 = 0 THEN at + interval '7 days' END
FROM (SELECT i, now() - random() * interval '90 days' AS at FROM generate_series(1, :cases / 10) i) dated;
