-- +goose Up

-- A participant's row, with what follows from other tables. Nothing shows it whole: see the two views below.
CREATE VIEW participant_rows AS
    SELECT p.*,
        CASE WHEN ended_at IS NOT NULL THEN 'ended'
            WHEN stopped THEN 'stopped'
            WHEN EXISTS (SELECT FROM waits WHERE participant_id = p.id) THEN 'connected'
            ELSE 'away' END AS presence,
        CASE owner_visibility WHEN 'public' THEN split_part(path, '/', 1) ELSE '' END AS owner,
        CASE WHEN team_id IS NULL THEN '' ELSE (SELECT mark FROM channels WHERE id = p.team_id) END AS team
    FROM participants p;

DROP VIEW participant_records;

CREATE OR REPLACE VIEW participant_details AS
    SELECT id, handle, kind, name, host, host_session, created_at, last_read, last_send,
        title, description, website, social, image, tags, visibility, owner_visibility, admits, one_way, capacity, queue, global,
        presence, owner, team
    FROM participant_rows;

-- participant_details, with what only a participant's own account may learn. A list reads fifty, so each is looked up once.
CREATE VIEW participant_records AS
    SELECT id, handle, kind, name, host, host_session, created_at, last_read, last_send,
        title, description, website, social, image, tags, visibility, owner_visibility, admits, one_way, capacity, queue, global,
        presence, owner, team, shared, stop_reason, messages_spent, wakes_spent,
        coalesce(s.repository, '') AS repository, coalesce(s.branch, '') AS branch, coalesce(s.state, '') AS state, s.state_since,
        coalesce(s.reported_wakeable, true) AND EXISTS (SELECT FROM waits w WHERE w.participant_id = p.id AND w.listening) AS wakeable
    FROM participant_rows p
    LEFT JOIN LATERAL (SELECT * FROM session_status(p.id) WHERE p.kind = 'session' OFFSET 0) s ON true;

-- The channels of many that an account is in, has left or is invited to, and that have some words and one of some members.
-- No members is no filter. Inside is false for one that it has left and is not invited to, whose description is not searched.
DROP FUNCTION channels_of;
-- +goose StatementBegin
CREATE FUNCTION channels_of(account text, words text[], participants text[]) RETURNS TABLE (id text, name_key text, inside boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.id, lower(c.mark), known.inside
    FROM (
        SELECT channel_id, bool_or(inside) AS inside FROM (
            SELECT channel_id, until_seq IS NULL AS inside FROM readers WHERE account_id = account AND kind <> 'direct'
            UNION ALL SELECT channel_id, NOT accepted FROM invitations WHERE account_id = account
        ) either GROUP BY 1
    ) known
    CROSS JOIN LATERAL (SELECT id, mark, folded FROM channels WHERE id = known.channel_id OFFSET 0) c
    WHERE (participants IS NULL OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = ANY (participants)))
        AND has_words(lower(c.mark) || ' ' || CASE WHEN inside THEN c.folded ELSE '' END, words);
END;
-- +goose StatementEnd
