-- One account, :acme, holds most of everything. Its agent :bot has 5,000 unread conversations, one of them long, and it
-- has 2,000 more agents with a key each. In its channel #tavern, :spam has sent 3,000 messages that were all reported.

INSERT INTO accounts (id, handle) SELECT 'a_' || i, 'peer-' || i FROM generate_series(1, 5000) i;
INSERT INTO participants (id, account_id, kind, name, path)
SELECT 'p_peer' || i, 'a_' || i, 'standing', 'peer', 'peer-' || i || '/peer' FROM generate_series(1, 5000) i
UNION ALL SELECT 'p_own' || i, :acme, 'standing', 'agent-' || i, 'acme/agent-' || i FROM generate_series(1, 2000) i;
INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id)
SELECT id, 1, account_id, 'program', true, '', sha256(id::bytea), account_id, '' FROM participants WHERE id LIKE 'p\_own%';

INSERT INTO channels (id, kind, mark, creator_id, last_seq)
SELECT 'c_' || i, 'direct', least(:bot COLLATE "C", 'p_peer' || i) || ' ' || greatest(:bot COLLATE "C", 'p_peer' || i), 'p_peer' || i,
    CASE i WHEN 1 THEN 5000 ELSE 1 END
FROM generate_series(1, 5000) i;
INSERT INTO members (channel_id, participant_id, account_id, acked_seq, wrote)
SELECT 'c_' || i, :bot, :acme, 0, false FROM generate_series(1, 5000) i
UNION ALL SELECT 'c_' || i, 'p_peer' || i, 'a_' || i, 0, true FROM generate_series(1, 5000) i;
INSERT INTO readers (channel_id, account_id, kind, last_at)
SELECT channel_id, account_id, 'direct', now() - substr(channel_id, 3)::int * interval '1 second'
FROM members WHERE channel_id ~ '^c_\d{1,4}$';
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT c.id, seq, 'm_' || c.id || '_' || seq, now() - interval '1 day' + seq * interval '1 second', creator_id, 'message', 'hello'
FROM channels c, generate_series(1, c.last_seq) seq WHERE c.id ~ '^c_\d{1,4}$';
INSERT INTO news (account_id, participant_id, channel_id, seq) SELECT :acme, :bot, id, last_seq FROM channels WHERE id ~ '^c_\d{1,4}$';

UPDATE channels SET last_seq = 3001 WHERE mark = '#tavern';
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT id, seq, 'm_spam' || seq, now(), :spam, 'message', 'buy snake oil'
FROM channels, generate_series(2, 3001) seq WHERE mark = '#tavern';
UPDATE members SET acked_seq = 3001 WHERE participant_id = :spam AND channel_id = (SELECT id FROM channels WHERE mark = '#tavern');
INSERT INTO cases (id, channel_id, message_id, sender_id, sender_account, hidden, report_count)
SELECT 'case_' || m.seq, m.channel_id, m.id, p.id, p.account_id, true, 1
FROM messages m JOIN participants p ON p.id = m.sender_id WHERE m.id LIKE 'm\_spam%';
-- Each of them also mentions the owner.
INSERT INTO addressed_messages (account_id, channel_id, seq, sender_id, question, stranger)
SELECT :acme, channel_id, seq, sender_id, false, true FROM messages WHERE id LIKE 'm\_spam%';

-- Its machines have reported 3,000 sessions, of which 100 are live and the rest ended weeks ago.
INSERT INTO participants (id, account_id, kind, name, path, last_listener, ended_at)
SELECT 'p_session' || i, :acme, 'session', 'old-' || i, 'acme/old-' || i, 1, CASE WHEN i > 100 THEN now() - interval '20 days' END
FROM generate_series(1, 3000) i;
INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id, ended_at)
SELECT id, 1, account_id, 'session', false, '', sha256(id::bytea), account_id, '', ended_at FROM participants WHERE id LIKE 'p\_session%';
INSERT INTO reported_sessions (participant_id, account_id, host, host_session, state)
SELECT id, account_id, 'Codex', name, 'idle' FROM participants WHERE id LIKE 'p\_session%';
