-- +goose Up

-- An announcement is heard when its transaction ends, so one stands for all the items that a person gains or loses in a row.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION announce_inbox() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    account text := coalesce(NEW.account_id, OLD.account_id);
BEGIN
    IF current_setting('meshdeck.announced_inbox', true) IS DISTINCT FROM account THEN
        PERFORM set_config('meshdeck.announced_inbox', account, true), common.announce('inbox:' || account, 'inbox', '');
    END IF;
    IF NEW.alert_due IS NOT NULL THEN
        PERFORM common.announce('inbox-alerts', 'due', '');
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
