-- One account's fleet. A few agents and conversations carry most of the traffic, as in real ones.
SELECT setseed(:seed);

INSERT INTO accounts (id, handle) VALUES ('a_other', 'globex');
INSERT INTO participants (id, account_id, kind, name, path, visibility) VALUES ('p_other', 'a_other', 'standing', 'bot', 'globex/bot', 'public');

INSERT INTO participants (id, account_id, kind, name, path, title, admits, last_listener, last_read, last_send)
SELECT 'p_' || i, :account, 'standing', name, 'acme/' || name, 'Looks after service number ' || i, 'signed_in', 2,
    now() - random() * interval '9 days', now() - random() * interval '9 days'
FROM (SELECT i, 'agent-' || substr(md5(random()::text), 1, 8) AS name FROM generate_series(1, :agents) i) named;

INSERT INTO listeners (participant_id, number, account_id, kind, is_key, label, secret_hash, holder_id, grant_id, last_call)
SELECT 'p_' || i, n, :account, 'program', true, 'host ' || n, sha256((i || ' ' || n)::bytea), :account, '', now() - random() ^ 3 * interval '50 days'
FROM generate_series(1, :agents) i, generate_series(1, 2) n;

INSERT INTO waits (id, participant_id, listener, account_id, listening, until)
SELECT i, 'p_' || i, 1, :account, true, now() + interval '1 day' FROM generate_series(1, :agents, 4) i;

CREATE TEMP TABLE pairs ON COMMIT DROP AS
SELECT row_number() OVER (ORDER BY random()) AS rank, a, b FROM (
    SELECT DISTINCT least(x, y) AS a, greatest(x, y) AS b FROM (
        SELECT 'p_' || ceil(random() ^ 3 * :agents + 1e-9) AS x, 'p_' || ceil(random() * :agents + 1e-9) AS y FROM generate_series(1, 3 * :agents)
    ) drawn WHERE x <> y
) distinct_pairs;

INSERT INTO channels (id, kind, mark, creator_id, last_seq, last_at)
SELECT 'c_' || rank, 'direct', a || ' ' || b, a, ceil(:messages / rank::float / sum(1.0 / rank) OVER ()), now() - random() ^ 2 * interval '30 days' FROM pairs;

INSERT INTO members (channel_id, participant_id, account_id, acked_seq, wrote)
SELECT c.id, p, :account, c.last_seq, true FROM pairs JOIN channels c ON c.id = 'c_' || rank, unnest(ARRAY[a, b]) p;

INSERT INTO readers (channel_id, account_id, kind, last_at) SELECT id, :account, kind, last_at FROM channels WHERE kind = 'direct';

INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
SELECT c.id, seq, 'm_' || rank || '_' || seq, c.last_at - (c.last_seq - seq) * interval '60 days' / c.last_seq, CASE WHEN seq % 2 = 0 THEN a ELSE b END, 'message',
    'Build ' || (random() * 9000)::int || ': ' || repeat('the tests pass and the change is ready for review. ', 1 + (random() ^ 4 * 12)::int)
FROM pairs JOIN channels c ON c.id = 'c_' || rank, generate_series(1, c.last_seq) seq;

