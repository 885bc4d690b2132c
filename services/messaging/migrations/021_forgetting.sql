-- +goose Up

-- What has been erased or deleted, and is still to be wiped. A row hides its messages at once, and goes with its last batch.
CREATE TABLE erasures (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- own:          the account's messages.
    -- conversation: those, and the account's index of the other side's.
    -- moderation:   the account's messages that a decision has removed.
    -- channel:      every row of a channel that nobody can reach any more.
    cause       text NOT NULL,
    channel_id  text NOT NULL,
    account_id  text NOT NULL,
    after_seq   bigint NOT NULL,
    through_seq bigint NOT NULL,
    touched_at  timestamptz NOT NULL DEFAULT clock_timestamp()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200);
CREATE INDEX erasures_by_channel ON erasures (channel_id);
CREATE INDEX erasures_in_turn ON erasures (touched_at);

-- The accounts that have deleted it. From the first on it takes no message. Once all have, its kind is 'deleted'.
ALTER TABLE channels ADD deleted_by text[];
-- Whether this side has deleted the conversation. The row stays to name it to the other side.
ALTER TABLE members ADD deleted boolean NOT NULL DEFAULT false;

-- Deleted accounts whose own rows are still to be wiped.
CREATE TABLE account_deletions (account_id text PRIMARY KEY);

CREATE TABLE retention (
    account_id text PRIMARY KEY REFERENCES accounts,
    days       integer NOT NULL,
    due_at     timestamptz NOT NULL
);
CREATE INDEX retention_due ON retention (due_at);

-- How far an account's retention has come in each channel.
CREATE TABLE retention_cursors (
    account_id text NOT NULL,
    channel_id text NOT NULL,
    seq        bigint NOT NULL,
    PRIMARY KEY (account_id, channel_id)
);

CREATE INDEX search_texts_by_message ON search_texts (channel_id, seq);
-- A long text that fills its block's signature has a larger one of its own. It is read a byte at a time, so it is not compressed.
ALTER TABLE search_texts ADD signature bytea;
ALTER TABLE search_texts ALTER signature SET STORAGE EXTERNAL;

CREATE INDEX names_released ON names (released_at) WHERE released_at IS NOT NULL;

-- Deleting a channel's rows looks for these.
CREATE INDEX cases_by_decision ON cases (closed_by) WHERE closed_by IS NOT NULL;
CREATE INDEX case_decisions_by_decision ON case_decisions (decision_id);
CREATE INDEX past_members_by_channel ON past_members (channel_id);

-- +goose StatementBegin

-- SEARCH

CREATE FUNCTION has_hash(signature bytea, hash bigint) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN hash IS NULL OR get_bit(substring(signature FROM (hash / 8 % octet_length(signature))::integer + 1 FOR 1), hash % 8) = 1;

-- Whether a text's own signature has the first eight of a query's hashes. The test stops at the first that is missing.
CREATE FUNCTION has_query_hashes(signature bytea, hashes bigint[]) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN has_hash(signature, hashes[1]) AND has_hash(signature, hashes[2]) AND has_hash(signature, hashes[3])
        AND has_hash(signature, hashes[4]) AND has_hash(signature, hashes[5]) AND has_hash(signature, hashes[6])
        AND has_hash(signature, hashes[7]) AND has_hash(signature, hashes[8]);

-- ERASING

-- Whether an account may erase a message of a channel that it reads. A guest cannot erase, so the account that it wrote to may.
CREATE FUNCTION may_erase(account text, kind text, sender_account text) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN kind <> 'system' AND sender_account IN (account, 'guests');

-- Messages as anyone may see them. Whatever shows a message's words reads this, since a row may wait to be wiped.
CREATE VIEW shown_messages AS
    SELECT m.channel_id, m.seq, m.id, m.at, m.sender_id, m.kind, m.reply_to, m.reported_channel, m.reported_message, m.answer, m.by_owner,
        CASE WHEN m.removed_by IS NOT NULL THEN 'Removed by moderation' WHEN erased THEN 'This message was erased' ELSE m.text END AS text,
        m.removed OR erased AS removed, CASE WHEN NOT erased THEN m.choices END AS choices, m.question AND NOT erased AS question
    FROM messages m CROSS JOIN LATERAL (
        -- The first test is made once for a statement, and nearly always spares it the second.
        SELECT EXISTS (SELECT FROM erasures) AND NOT m.removed AND EXISTS (
            SELECT FROM erasures e
            WHERE e.channel_id = m.channel_id AND m.seq > e.after_seq AND m.seq <= e.through_seq AND e.cause IN ('own', 'conversation')
                AND may_erase(e.account_id, m.kind, (SELECT account_id FROM participants WHERE id = m.sender_id))
            OFFSET 0
        ) AS erased OFFSET 0
    ) pending;

CREATE OR REPLACE VIEW unsigned_messages AS
    SELECT id, channel_id AS channel, seq, at, sender_id, kind, text, coalesce(reply_to, '') AS reply_to, removed,
        CASE WHEN reported_message IS NOT NULL THEN json_build_object('channel', reported_channel, 'message', reported_message) END
            AS reported,
        choices, question,
        CASE WHEN answer IS NOT NULL THEN (
            SELECT json_build_object('message', reply.id, 'text', left(reply.text, 200)) FROM shown_messages reply WHERE reply.id = m.answer
        ) END AS answer,
        by_owner AS in_person
    FROM shown_messages m;

CREATE OR REPLACE VIEW case_lines AS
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
        coalesce((SELECT substr(text, 1, 200) FROM shown_messages WHERE id = k.message_id), substr(k.appeal, 1, 200)) AS excerpt
    FROM cases k;

-- What an erasure hides leaves every inbox with it. Accounts that have left a channel can still read it, so they are told too.
CREATE FUNCTION follow_erasure() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM addressed_messages a WHERE channel_id = NEW.channel_id AND seq > NEW.after_seq AND seq <= NEW.through_seq
        AND (SELECT removed FROM shown_messages WHERE channel_id = a.channel_id AND seq = a.seq);
    DELETE FROM inbox_items item WHERE scope = NEW.channel_id AND kind = 'question'
        AND (SELECT removed FROM shown_messages WHERE id = item.subject);
    PERFORM notify_account(account_id, 'message', channel_id) FROM readers WHERE channel_id = NEW.channel_id;
    PERFORM notify_participant(participant_id, 'message') FROM members WHERE channel_id = NEW.channel_id AND account_id = 'guests';
    PERFORM notify_account(account_id, 'case', channel_id) FROM moderators WHERE channel_id = NEW.channel_id;
    RETURN NULL;
END $$;

-- In each of an account's channels, the run of messages from before a time that its retention has not come to yet.
CREATE FUNCTION expired_runs(account text, moment timestamptz) RETURNS TABLE (channel_id text, after_seq bigint, through_seq bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT r.channel_id, reached.seq, first_seq_at(r.channel_id, moment) - 1
    FROM readers r CROSS JOIN LATERAL (
        SELECT coalesce(max(seq), 0) AS seq FROM retention_cursors WHERE account_id = account AND channel_id = r.channel_id
    ) reached
    WHERE r.account_id = account AND (SELECT at FROM messages WHERE channel_id = r.channel_id AND seq = reached.seq + 1) < moment
    OFFSET 0;
END;

-- A channel's mark, or the two sides of a conversation, the account's own first.
CREATE FUNCTION channel_title(account text, channel text) RETURNS TABLE (title text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT CASE WHEN kind <> 'direct' THEN mark ELSE (
        SELECT string_agg(handle, ' and ' ORDER BY account_id <> account, handle) FROM participants
        WHERE id = ANY (ARRAY(SELECT participant_id FROM members WHERE channel_id = channel))
    ) END FROM channels WHERE id = channel;
END;

-- What stands for the handle of a deleted account or agent. No handle can have a dot.
CREATE FUNCTION deleted_name(id text) RETURNS text LANGUAGE sql STABLE
    RETURN 'deleted.' || left(encode(sha256(convert_to(id, 'UTF8')), 'hex'), 10);

-- +goose StatementEnd

CREATE TRIGGER accepted AFTER INSERT ON erasures FOR EACH ROW WHEN (NEW.cause <> 'channel') EXECUTE FUNCTION follow_erasure();
