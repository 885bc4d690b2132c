-- One account's fleet. A few agents and conversations carry most of the traffic, as in real ones.
INSERT INTO accounts (id, handle) VALUES ('a_other', 'globex');
INSERT INTO participants (id, account_id, kind, name, path, visibility)
VALUES ('p_other', 'a_other', 'standing', 'bot', 'globex/bot', 'public');

INSERT INTO participants (id, account_id, kind, name, path, title, admits, visibility, last_listener, last_read, last_send)
SELECT 'p_' || i, :account, 'standing', name, 'acme/' || name, 'Looks after service number ' || i, 'signed_in',
    CASE WHEN i % 3 = 0 THEN 'public' ELSE 'private' END, 2,
    now() - random() * interval '9 days', now() - random() * interval '9 days'
FROM (SELECT i, 'agent-' || substr(md5(random()::text), 1, 8) AS name FROM generate_series(1, :agents) i) named;

INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id, last_call)
SELECT 'p_' || i, n, :account, 'program', true, 'host ' || n, sha256((i || ' ' || n)::bytea), :account, '',
    now() - random() ^ 3 * interval '50 days'
FROM generate_series(1, :agents) i, generate_series(1, 2) n;

INSERT INTO waits (id, participant_id, listener, account_id, listening, until)
SELECT i, 'p_' || i, 1, :account, true, now() + interval '1 day' FROM generate_series(1, :agents, 4) i;

CREATE TEMP TABLE pairs ON COMMIT DROP AS
SELECT row_number() OVER (ORDER BY random()) AS rank, a, b FROM (
    SELECT DISTINCT least(x, y) AS a, greatest(x, y) AS b FROM (
        SELECT 'p_' || ceil(random() ^ 3 * :agents + 1e-9) AS x, 'p_' || ceil(random() * :agents + 1e-9) AS y
        FROM generate_series(1, 3 * :agents)
    ) drawn WHERE x <> y
) distinct_pairs;

INSERT INTO channels (id, kind, mark, creator_id, last_seq, last_at)
SELECT 'c_' || rank, 'direct', a || ' ' || b, a, ceil(:messages / rank::float / sum(1.0 / rank) OVER ()),
    now() - random() ^ 2 * interval '30 days' FROM pairs;

INSERT INTO members (channel_id, participant_id, account_id, acked_seq, wrote)
SELECT c.id, p, :account, c.last_seq, true FROM pairs JOIN channels c ON c.id = 'c_' || rank, unnest(ARRAY[a, b]) p;

INSERT INTO members (channel_id, participant_id, account_id, acked_seq)
SELECT id, 'p_' || i, :account, 0 FROM channels, generate_series(1, :agents) i WHERE mark = 'acme/#all';

INSERT INTO readers (channel_id, account_id, kind, last_at) SELECT id, :account, kind, last_at FROM channels WHERE kind = 'direct';

-- "Legacy" is in half of the oldest messages only, and "quagga" in about ten.
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT c.id, seq, 'm_' || rank || '_' || seq, c.last_at - (c.last_seq - seq) * interval '60 days' / c.last_seq,
    CASE WHEN seq % 2 = 0 THEN a ELSE b END, 'message',
    pg_temp.prose(6 + random() ^ 4 * 80)
    || CASE WHEN random() < 10.0 / :messages THEN ' quagga' WHEN seq < c.last_seq / 10 AND random() < 0.5 THEN ' legacy'
        WHEN random() < 0.1 THEN E':\n- see `store/keys.go`\n- **do not** merge yet' ELSE '.' END
FROM pairs JOIN channels c ON c.id = 'c_' || rank, generate_series(1, c.last_seq) seq;

-- Up to 150 agents have each written five messages to the owner in person, who has read none. That is more than the sidebar counts.
CREATE TEMP TABLE writers ON COMMIT DROP AS
SELECT 'c_owner_' || i AS channel, 'p_' || i AS agent, p.id AS owner
FROM generate_series(1, least(150, :agents)) i, participants p WHERE p.account_id = :account AND p.kind = 'human';
INSERT INTO channels (id, kind, mark, creator_id, last_seq, last_at)
SELECT channel, 'direct', least(agent COLLATE "C", owner) || ' ' || greatest(agent COLLATE "C", owner), agent, 5,
    now() - random() * interval '30 days' FROM writers;
INSERT INTO members (channel_id, participant_id, account_id, acked_seq, wrote)
SELECT channel, agent, :account, 5, true FROM writers UNION ALL SELECT channel, owner, :account, 0, false FROM writers;
INSERT INTO readers (channel_id, account_id, kind, last_at) SELECT id, :account, kind, last_at FROM writers JOIN channels ON id = channel;
INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT id, seq, 'm_' || id || '_' || seq, last_at - (5 - seq) * interval '1 minute', agent, 'message', 'Step ' || seq || ' is done.'
FROM writers JOIN channels ON id = channel, generate_series(1, 5) seq;
UPDATE read_positions SET read_seq = 0 WHERE channel_id IN (SELECT channel FROM writers);

INSERT INTO audit_log (service, account_id, id, at, who, app, action, object, folded)
SELECT 'messaging', :account, lpad(i::text, 20, '0'), now() - interval '1 day', 'acme', 'App ' || i % 5, 'Changed a profile',
    'acme/agent-' || i, 'acme app changed a profile acme/agent-' || i
FROM generate_series(1, 10 * :agents) i;
INSERT INTO audit_totals SELECT service, account_id, app, count(*) FROM audit_log GROUP BY 1, 2, 3
ON CONFLICT (service, account_id, app) DO UPDATE SET entries = excluded.entries;

INSERT INTO unindexed_messages (channel_id, seq) SELECT channel_id, seq FROM messages ORDER BY at;
