-- +goose Up

-- What a machine last reported of one of its sessions. The key is kept here, since `resume` can change a participant's host.
CREATE TABLE reported_sessions (
    participant_id text PRIMARY KEY REFERENCES participants,
    account_id     text NOT NULL REFERENCES accounts,
    host           text NOT NULL,
    -- Null once the session was left unresumed for too long, so that a later report starts another.
    host_session   text,
    repository     text NOT NULL DEFAULT '',
    branch         text NOT NULL DEFAULT '',
    -- working, idle or waiting. Whether it has ended is the participant's to say.
    state          text NOT NULL,
    state_since    timestamptz NOT NULL DEFAULT now(),
    wakeable       boolean NOT NULL DEFAULT false,
    UNIQUE (account_id, host, host_session)
) WITH (fillfactor = 70);

CREATE INDEX participants_ended_sessions ON participants (account_id, ended_at) WHERE kind = 'session' AND ended_at IS NOT NULL;

-- +goose StatementBegin

-- A reported session as its owner sees it, or no row for any other participant. What it reported counts only while it is listening.
CREATE FUNCTION session_status(participant text)
RETURNS TABLE (repository text, branch text, state text, state_since timestamptz, reported_wakeable boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT repository, branch,
        CASE WHEN ended_at IS NOT NULL THEN 'ended' WHEN listening THEN state ELSE 'offline' END,
        CASE WHEN ended_at IS NOT NULL THEN ended_at WHEN listening THEN state_since ELSE (
            SELECT greatest(l.created_at, l.last_call, l.last_wait, l.ended_at) FROM listeners l
            WHERE l.participant_id = participant AND l.number = last_listener
        ) END,
        wakeable
    FROM (
        SELECT r.repository, r.branch, r.state, r.state_since, r.wakeable, p.ended_at, p.last_listener,
            EXISTS (SELECT FROM waits w WHERE w.participant_id = participant AND w.listening) AS listening
        FROM reported_sessions r JOIN participants p ON p.id = r.participant_id
        WHERE r.participant_id = participant
        OFFSET 0
    ) reported;
END;

-- participant_details, with what only a participant's own account may learn.
CREATE VIEW participant_records AS
    SELECT p.*, coalesce(s.repository, '') AS repository, coalesce(s.branch, '') AS branch, coalesce(s.state, '') AS state, s.state_since,
        coalesce(s.reported_wakeable, true) AND EXISTS (SELECT FROM waits w WHERE w.participant_id = p.id AND w.listening) AS wakeable
    FROM participant_details p
    LEFT JOIN LATERAL (SELECT * FROM session_status(p.id) WHERE p.kind = 'session' OFFSET 0) s ON true;

-- An account's reported sessions that are live or ended in the last day, and that have a state and some words. The state may be 'any'.
CREATE FUNCTION sessions_of(account text, wanted_state text, words text[]) RETURNS TABLE (
    id text, name_key text, state text, state_since timestamptz, created_at timestamptz, last_read timestamptz, last_send timestamptz
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.id, lower(p.handle), s.state, s.state_since, p.created_at, p.last_read, p.last_send
    FROM (
        SELECT id, handle, folded, created_at, last_read, last_send FROM participants
        WHERE wanted_state <> 'ended' AND account_id = account AND kind = 'session' AND ended_at IS NULL
        UNION ALL
        SELECT id, handle, folded, created_at, last_read, last_send FROM participants
        WHERE wanted_state IN ('any', 'ended') AND account_id = account AND kind = 'session' AND ended_at > now() - interval '1 day'
    ) p
    CROSS JOIN LATERAL (SELECT * FROM session_status(p.id) OFFSET 0) s
    WHERE wanted_state IN ('any', s.state) AND has_words(lower(concat_ws(' ', p.handle, s.repository, s.branch)) || ' ' || p.folded, words);
END;

-- +goose StatementEnd
