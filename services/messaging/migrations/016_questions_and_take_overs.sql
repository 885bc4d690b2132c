-- +goose Up

ALTER TABLE messages
    ADD choices  text[],
    -- Whether its choices were put to a person, and the id of the message with which they answered.
    ADD question boolean NOT NULL DEFAULT false,
    ADD answer   text,
    -- Whether the sender's owner wrote it, in a conversation that they had taken over.
    ADD by_owner boolean NOT NULL DEFAULT false;
CREATE INDEX messages_unanswered ON messages (sender_id) WHERE question AND answer IS NULL;

-- In #all, the owner's newest message in person. What was said before this column existed wakes nobody.
ALTER TABLE channels ADD owner_seq bigint NOT NULL DEFAULT 0;

ALTER TABLE members
    -- Set while the member's owner has taken the conversation over.
    ADD taken_over_until timestamptz,
    -- The messages that the owner dealt with in its place.
    ADD missed_after     bigint NOT NULL DEFAULT 0,
    ADD missed_to        bigint NOT NULL DEFAULT 0;
CREATE INDEX members_taken_over ON members (account_id, channel_id) WHERE taken_over_until IS NOT NULL;

-- +goose StatementBegin

-- MESSAGES

DROP VIEW signed_messages, unsigned_messages;

-- For where the sender is known already. If that is a person, in_person is still to be set.
CREATE VIEW unsigned_messages AS
    SELECT id, channel_id AS channel, seq, at, sender_id, kind, text, coalesce(reply_to, '') AS reply_to, removed,
        CASE WHEN reported_message IS NOT NULL THEN json_build_object('channel', reported_channel, 'message', reported_message) END
            AS reported,
        choices, question,
        CASE WHEN answer IS NOT NULL THEN (
            SELECT json_build_object('message', reply.id, 'text', left(reply.text, 200)) FROM messages reply WHERE reply.id = m.answer
        ) END AS answer,
        by_owner AS in_person
    FROM messages m;

CREATE VIEW signed_messages AS
    SELECT m.id, m.channel, m.seq, m.at, m.sender_id, m.kind, m.text, m.reply_to, m.removed, m.reported, m.choices, m.question, m.answer,
        sender.handle AS sender, m.in_person OR sender.kind = 'human' AS in_person
    FROM unsigned_messages m JOIN participants sender ON sender.id = m.sender_id;

-- How a participant stands to a sender. The block key is the sender's account, or a guest's own id.
-- Channel is the id of their conversation, or ''. Known says that the sender can tell that the participant exists.
-- Taken_over has those of the two whose owner has taken the conversation over.
DROP FUNCTION recipient_facts;
CREATE FUNCTION recipient_facts(p participant_facts, sender text, sender_account text, block_key text)
RETURNS TABLE (channel text, known boolean, on_team boolean, blocked boolean, listening boolean, taken_over text[]) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(conversation.id, ''),
        p.account = block_key
            OR EXISTS (SELECT FROM members WHERE channel_id = conversation.id AND participant_id = p.id AND wrote)
            OR EXISTS (SELECT FROM private_channel_contacts WHERE participant_id = p.id AND account_id = sender_account),
        p.team <> '' AND EXISTS (SELECT FROM readers WHERE channel_id = p.team AND account_id = sender_account AND until_seq IS NULL),
        p.account <> block_key AND EXISTS (SELECT FROM blocks WHERE account_id = p.account AND blocked_id = block_key),
        EXISTS (SELECT FROM waits WHERE participant_id = p.id),
        ARRAY(
            SELECT participant_id FROM (SELECT participant_id, taken_over_until FROM members WHERE channel_id = conversation.id OFFSET 0) m
            WHERE taken_over_until IS NOT NULL)
    FROM (
        SELECT (
            SELECT id FROM channels WHERE lower(mark) = least(p.id COLLATE "C", sender) || ' ' || greatest(p.id COLLATE "C", sender)
        ) AS id OFFSET 0
    ) conversation;
END;

-- Whether a sender is of another account, which shares no private channel with this one.
-- An agent whose owner is private is judged by itself, or the answer would hint at whose it is.
CREATE FUNCTION is_stranger(sender text, account text) RETURNS TABLE (stranger boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.account_id <> account AND NOT CASE
        WHEN has_private_owner(p) THEN EXISTS (SELECT FROM private_channel_contacts WHERE participant_id = p.id AND account_id = account)
        ELSE EXISTS (
            SELECT FROM readers mine JOIN readers theirs USING (channel_id)
            WHERE mine.account_id = account AND mine.kind = 'private' AND mine.until_seq IS NULL
                AND theirs.account_id = p.account_id AND theirs.until_seq IS NULL)
        END
    FROM participants p WHERE p.id = sender;
END;

-- READING

-- As before, but a conversation that has been taken over has nothing unread.
CREATE OR REPLACE FUNCTION serving(m members, last_seq bigint, reader integer)
RETURNS TABLE (unread boolean, in_hand boolean, may_serve boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT last_seq > m.acked_seq AND m.taken_over_until IS NULL
            AND EXISTS (SELECT FROM messages WHERE channel_id = m.channel_id AND seq > m.acked_seq AND sender_id <> m.participant_id),
        coalesce(m.served_by = reader AND m.returned_seq > m.acked_seq, false),
        coalesce(m.served_by, reader) = reader OR (
            m.served_by < reader AND greatest(m.returned_seq, m.claimed_seq) <= m.acked_seq
            AND NOT EXISTS (SELECT FROM waits WHERE participant_id = m.participant_id AND listener = m.served_by OFFSET 0)
            AND NOT EXISTS (
                SELECT FROM listeners WHERE participant_id = m.participant_id AND number IN (m.served_by, reader) AND kind <> 'program'));
END;

-- The channels with news that one of an agent's listeners could read now, within its capacity. Listener 0 reads them all.
-- Owner_wrote says that the news has a message of the owner's in their #all, which wakes every session.
DROP FUNCTION readable_now;
CREATE FUNCTION readable_now(participant text, reader integer)
RETURNS TABLE (id text, direct boolean, creator_id text, acked_seq bigint, last_seq bigint, owner_wrote boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.id, c.kind = 'direct', c.creator_id, m.acked_seq, c.last_seq, c.owner_seq > m.acked_seq
    FROM members m JOIN channels c ON c.id = m.channel_id, serving(m, c.last_seq, reader) state
    WHERE m.participant_id = participant AND c.last_seq > m.acked_seq AND m.taken_over_until IS NULL
        AND (reader = 0 OR state.may_serve AND (state.in_hand OR (
            SELECT capacity = 0 OR capacity > (
                SELECT count(*) FROM members m JOIN channels c ON c.id = m.channel_id, serving(m, c.last_seq, reader) other
                WHERE m.participant_id = participant AND other.in_hand AND other.unread)
            FROM participants WHERE id = participant)));
END;

-- wake_reason for each message that others sent to a channel after a number. A handle holds nothing that a pattern would misread.
DROP FUNCTION wake_reasons;
CREATE FUNCTION wake_reasons(me participants, mentions boolean, channel text, direct boolean, creator text, after_seq bigint)
RETURNS TABLE (reason text, sender_id text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT why.reason, m.sender_id FROM (
        SELECT m.sender_id, (SELECT account_id FROM participants WHERE id = m.sender_id) AS sender_account,
            NOT direct AND mentions AND (
                strpos(lower(m.text), lower(me.handle)) > 0 AND m.text ~* ('(^|[^a-z0-9_/-])' || me.handle || '($|[^a-z0-9_/-])')
                OR EXISTS (SELECT FROM messages WHERE id = m.reply_to AND sender_id = me.id OFFSET 0)
            ) AS addressed
        FROM messages m WHERE m.channel_id = channel AND m.seq > after_seq AND m.sender_id <> me.id
        OFFSET 0
    ) m, wake_reason(me, m.sender_id, m.sender_account, direct, creator = me.id, m.addressed) why;
END;

-- Whether a member is still to be shown what its owner dealt with. It is until it has read and acknowledged a later message.
CREATE FUNCTION has_missed(m members) RETURNS boolean LANGUAGE sql IMMUTABLE
    RETURN m.missed_to > 0 AND least(m.returned_seq, m.acked_seq) <= m.missed_to;

-- THE INBOX

-- The questions in a person's inbox, and who asks each.
CREATE FUNCTION questions_for(account text) RETURNS TABLE (id text, state text, stranger boolean, asker text, asker_account text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT item.subject, item.state, item.stranger, asker.id, asker.account_id
    FROM inbox_items item CROSS JOIN LATERAL (
        SELECT id, account_id FROM participants WHERE id = (SELECT sender_id FROM messages WHERE id = item.subject) OFFSET 0
    ) asker
    WHERE item.account_id = account AND item.id > 'question-' AND item.id < 'question.';
END;

CREATE FUNCTION follow_question() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM inbox_settle('question', NEW.id);
    RETURN NULL;
END $$;

CREATE FUNCTION settle_blocked_questions() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    -- A question that is being asked now takes the same turn, and so is either seen here or sees the block.
    PERFORM take_turn('questions ' || NEW.account_id);
    PERFORM inbox_settle('question', id) FROM questions_for(NEW.account_id) WHERE asker_account = NEW.blocked_id;
    RETURN NULL;
END $$;

-- One that has ended can be given no answer, and nothing can be said in its name.
CREATE FUNCTION follow_ended_participant() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM inbox_settle('question', id) FROM messages WHERE sender_id = NEW.id AND question AND answer IS NULL;
    UPDATE members SET taken_over_until = NULL
    WHERE account_id = NEW.account_id AND participant_id = NEW.id AND taken_over_until IS NOT NULL;
    RETURN NULL;
END $$;

CREATE FUNCTION follow_take_over() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM notify_account(NEW.account_id, 'message', NEW.channel_id);
    IF NEW.taken_over_until IS NULL THEN
        PERFORM notify_participant(NEW.participant_id, 'message');
    END IF;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER question_settled AFTER UPDATE OF answer, removed ON messages
    FOR EACH ROW WHEN (OLD.question) EXECUTE FUNCTION follow_question();
CREATE TRIGGER questions_settled AFTER INSERT ON blocks FOR EACH ROW EXECUTE FUNCTION settle_blocked_questions();
CREATE TRIGGER questions_and_take_overs_ended AFTER UPDATE OF ended_at ON participants
    FOR EACH ROW WHEN (OLD.ended_at IS NULL AND NEW.ended_at IS NOT NULL) EXECUTE FUNCTION follow_ended_participant();
CREATE TRIGGER take_over_changed AFTER UPDATE OF taken_over_until ON members
    FOR EACH ROW WHEN (OLD.taken_over_until IS DISTINCT FROM NEW.taken_over_until) EXECUTE FUNCTION follow_take_over();
