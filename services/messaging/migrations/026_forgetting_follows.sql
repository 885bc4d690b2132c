-- +goose Up

-- +goose StatementBegin

-- A channel that takes no more messages has no loop to allow, and no answer to wait for. Only its own owner ends an agent's pause.
CREATE FUNCTION follow_deleted_channel() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM loop_sides WHERE channel_id = NEW.id AND (NEW.kind = 'deleted' OR account_id = ANY (NEW.deleted_by));
    DELETE FROM loop_allowances WHERE channel_id = NEW.id;
    DELETE FROM turns WHERE channel_id = NEW.id;
    PERFORM notify_participant(participant_id, 'message') FROM members WHERE OLD.kind = 'direct' AND channel_id = NEW.id;
    PERFORM announce('channel:' || NEW.id, 'message', '') WHERE OLD.kind <> 'direct';
    RETURN NULL;
END $$;

CREATE FUNCTION is_deleted_conversation_of(channel text, pair text[]) RETURNS TABLE (deleted boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT deleted_by IS NOT NULL AND ARRAY(SELECT participant_id FROM members WHERE channel_id = channel) @> pair
    FROM channels WHERE id = channel;
END;

-- A pause follows two who start afresh, once the other side has deleted their conversation. So does an allowance that has ended one.
CREATE FUNCTION carry_pause() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
DECLARE
    pair text[] := string_to_array(NEW.mark COLLATE "default", ' ');
BEGIN
    UPDATE loop_sides s SET channel_id = NEW.id, after_seq = 0
    WHERE participant_id = ANY (pair) AND (SELECT deleted FROM is_deleted_conversation_of(s.channel_id, pair));
    WITH earlier AS (
        DELETE FROM loop_allowances a
        WHERE account_id = ANY (ARRAY(SELECT account_id FROM participants WHERE id = ANY (pair)))
            AND (SELECT deleted FROM is_deleted_conversation_of(a.channel_id, pair))
        RETURNING account_id, at
    )
    INSERT INTO loop_allowances (account_id, channel_id, at) SELECT account_id, NEW.id, min(at) FROM earlier GROUP BY 1;
    RETURN NULL;
END $$;

CREATE FUNCTION follow_deleted_account() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM loop_allowances WHERE account_id = NEW.account_id;
    DELETE FROM secret_findings WHERE account_id = NEW.account_id;
    DELETE FROM daily_usage WHERE participant_id = ANY (ARRAY(SELECT id FROM participants WHERE account_id = NEW.account_id));
    UPDATE participants SET stop_reason = '' WHERE account_id = NEW.account_id AND stop_reason <> '';
    UPDATE accounts SET stop_reason = '' WHERE id = NEW.account_id;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER deleted AFTER UPDATE OF deleted_by ON channels FOR EACH ROW EXECUTE FUNCTION follow_deleted_channel();
CREATE TRIGGER opened AFTER INSERT ON channels FOR EACH ROW WHEN (NEW.kind = 'direct') EXECUTE FUNCTION carry_pause();
CREATE TRIGGER accepted AFTER INSERT ON account_deletions FOR EACH ROW EXECUTE FUNCTION follow_deleted_account();
