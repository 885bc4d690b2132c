-- +goose Up

-- +goose StatementBegin

-- A channel that takes no more messages has no loop to pause or allow.
CREATE FUNCTION follow_deleted_channel() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM loop_sides WHERE channel_id = NEW.id;
    DELETE FROM loop_allowances WHERE channel_id = NEW.id;
    DELETE FROM turns WHERE channel_id = NEW.id;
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
CREATE TRIGGER accepted AFTER INSERT ON account_deletions FOR EACH ROW EXECUTE FUNCTION follow_deleted_account();
