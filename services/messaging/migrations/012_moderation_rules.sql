-- +goose Up

-- +goose StatementBegin

-- Whether a case is kept from an account, so that it never learns who reported it: the case is about that account,
-- and is an appeal or was reported from outside it. Every list, count and event of cases goes by this.
CREATE FUNCTION hidden_from(k cases, viewer text) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN k.hidden AND k.sender_account = viewer;

-- A moderator's counts are now those of case_counts less the cases that this index finds.
CREATE INDEX cases_hidden ON cases (sender_account, channel_id, state) INCLUDE (sender_id) WHERE hidden;
DROP VIEW visible_counts;
ALTER TABLE case_counts DROP hidden;
-- It is '' for all of a channel's cases, or an account's id, or a sender's.
ALTER TABLE case_counts RENAME account_id TO whose;
CREATE OR REPLACE FUNCTION count_cases() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO case_counts AS n
    SELECT channel_id, whose, state, TG_ARGV[0]::integer * count(*)
    FROM changed, unnest(ARRAY['', sender_account, sender_id]) whose GROUP BY 1, 2, 3
    ON CONFLICT (channel_id, whose, state) DO UPDATE SET cases = n.cases + excluded.cases;
    RETURN NULL;
END $$;

-- The cases of some states that are kept from an account in some channels. It starts from that account's, which are usually none.
CREATE FUNCTION hidden_cases(viewer text, channels text[], states text[]) RETURNS TABLE (sender_id text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT sender_id FROM (SELECT channel_id, state, sender_id FROM cases k WHERE channels <> '{}' AND hidden_from(k, viewer) OFFSET 0) k
    WHERE channel_id = ANY (channels) AND state = ANY (states);
END;

-- How many cases of some states an account may see in some channels.
CREATE FUNCTION visible_cases(viewer text, channels text[], states text[]) RETURNS TABLE (total bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (SELECT coalesce(sum(cases), 0) FROM case_counts WHERE channel_id = ANY (channels) AND whose = '' AND state = ANY (states))
        - (SELECT count(*) FROM hidden_cases(viewer, channels, states));
END;

-- To a moderator, a private agent is a subject of its own, and the rest of its account is another.
-- This gives the agent of the subject that one of an account's participants belongs to: its own id, or ''.
CREATE FUNCTION subject_of(participant text, account text) RETURNS TABLE (agent text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT CASE WHEN participant IN (SELECT id FROM private_agents WHERE account_id = account) THEN participant ELSE '' END;
END;

-- What stands for a private agent's account in one channel. It is made of nothing that depends on the account,
-- and has a character that no handle can have.
CREATE FUNCTION alias_of(channel text, agent text) RETURNS text LANGUAGE sql STABLE
    RETURN 'private.' || left(encode(sha256(convert_to(channel || ' ' || agent, 'UTF8')), 'hex'), 10);

-- What a channel's moderators call a participant's account.
CREATE FUNCTION account_name(channel text, participant text) RETURNS TABLE (name text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT CASE WHEN has_private_owner(p) THEN alias_of(channel, p.id) ELSE split_part(p.path, '/', 1) END
    FROM participants p WHERE p.id = participant;
END;

-- A case as a list shows it.
CREATE VIEW case_lines AS
    SELECT k.id, k.version, k.state, k.opened_at, k.changed_at, k.channel_id AS channel, k.report_count,
        coalesce(k.removal_id, '') AS appeals,
        (SELECT mark FROM channels WHERE id = k.channel_id) AS mark,
        CASE WHEN k.removal_id IS NULL THEN (SELECT handle FROM participants WHERE id = k.sender_id)
            ELSE coalesce(
                (SELECT handle FROM private_agents WHERE id = k.sender_id), (SELECT handle FROM accounts WHERE id = k.sender_account))
        END AS sender,
        (SELECT name FROM account_name(k.channel_id, k.sender_id)) AS account,
        CASE WHEN k.taken_by IS NULL THEN '' ELSE (SELECT handle FROM accounts WHERE id = k.taken_by) END AS taken_by,
        CASE WHEN k.closed_by IS NULL THEN '' ELSE (SELECT act FROM decisions WHERE id = k.closed_by) END AS outcome,
        coalesce((SELECT substr(text, 1, 200) FROM messages WHERE id = k.message_id), substr(k.appeal, 1, 200)) AS excerpt
    FROM cases k;

-- The dismissals and reopenings that are kept from an account. A removal is public, but these would tell it that it was reported.
CREATE FUNCTION hidden_decisions(viewer text, channels text[]) RETURNS TABLE (id bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT d.id FROM decisions d
    WHERE d.account_id = viewer AND d.channel_id = ANY (channels) AND d.act IN ('dismissed', 'reopened')
        AND (SELECT hidden_from(k, viewer) FROM cases k WHERE k.id = d.case_id);
END;

-- The removals of an account itself, or those from the channels that it moderates.
-- They may be narrowed to one, and to a state: current or past. An empty filter is none.
CREATE FUNCTION removals_of(viewer text, own boolean, only_id text, only_state text) RETURNS TABLE (id text, at timestamptz)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, at FROM (
        SELECT id, at, in_force(r) FROM removals r WHERE own AND account_id = viewer
        UNION ALL
        SELECT id, at, in_force(r) FROM removals r
        WHERE NOT own AND channel_id = ANY (ARRAY(SELECT channel_id FROM moderators WHERE account_id = viewer))
    ) r
    WHERE only_id IN ('', id) AND only_state IN ('', CASE WHEN in_force THEN 'current' ELSE 'past' END);
END;

-- It grows with every removal of a subject from a channel, and with every end of one.
CREATE FUNCTION removal_version(channel text, account text, subject_agent text) RETURNS TABLE (version bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 1 + count(*) + count(ended_at) FROM removals
    WHERE channel_id = channel AND account_id = account AND subject_agent = (SELECT agent FROM subject_of(participant_id, account));
END;

-- What a subject has said in a channel from a time through a number, removed or not.
CREATE FUNCTION flood(channel text, account text, subject_agent text, since timestamptz, through bigint)
RETURNS TABLE (seq bigint, removed boolean, removed_by bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT m.seq, m.removed, m.removed_by FROM messages m JOIN participants sender ON sender.id = m.sender_id
    WHERE m.channel_id = channel AND m.kind = 'message' AND m.seq BETWEEN (SELECT first_seq_at(channel, since)) AND through
        AND sender.account_id = account AND subject_agent = (SELECT agent FROM subject_of(sender.id, account));
END;

-- A time for JSON, which would otherwise take the database's zone.
CREATE FUNCTION utc_text(at timestamptz) RETURNS text LANGUAGE sql STABLE
    RETURN to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

-- +goose StatementEnd
