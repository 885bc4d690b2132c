-- +goose Up

-- What needs each person. A service adds and deletes rows in the transaction that changes their subject, and they hold no words.
CREATE TABLE inbox_items (
    account_id    text NOT NULL,
    kind          text NOT NULL,
    subject       text NOT NULL,
    id            text COLLATE "C" GENERATED ALWAYS AS (kind || '-' || subject) STORED,
    -- The channel, project or session through which the person has it.
    scope         text NOT NULL,
    urgent        boolean NOT NULL DEFAULT false,
    stranger      boolean NOT NULL DEFAULT false,
    -- A moderator's queue can be long, and must bury nothing else.
    priority      integer GENERATED ALWAYS AS (
        CASE WHEN kind IN ('report', 'appeal') THEN 0 WHEN stranger THEN 1 WHEN urgent THEN 3 ELSE 2 END
    ) STORED,
    at            timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- open, snoozed or done.
    state         text NOT NULL DEFAULT 'open',
    snoozed_until timestamptz,
    -- When the person is to be alerted, until they have been.
    alert_due     timestamptz DEFAULT now(),
    PRIMARY KEY (kind, subject, account_id)
);
CREATE UNIQUE INDEX inbox_items_by_id ON inbox_items (account_id, id);
CREATE INDEX inbox_items_in_order ON inbox_items (account_id, state, priority, at, id);
CREATE INDEX inbox_items_by_scope ON inbox_items (scope, account_id);
CREATE INDEX inbox_items_snoozed ON inbox_items (snoozed_until) WHERE snoozed_until IS NOT NULL;
CREATE INDEX inbox_items_due ON inbox_items (alert_due) WHERE alert_due IS NOT NULL;

-- +goose StatementBegin

-- Gives a person an item, or news of one. News opens it again, but a stranger's does not end a snooze.
CREATE FUNCTION inbox_raise(account text, item_kind text, item_subject text, item_scope text, is_urgent boolean, is_stranger boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO common.inbox_items AS item (account_id, kind, subject, scope, urgent, stranger)
    VALUES (account, item_kind, item_subject, item_scope, is_urgent AND NOT is_stranger, is_stranger)
    ON CONFLICT (kind, subject, account_id) DO UPDATE SET
        at = excluded.at, urgent = excluded.urgent,
        stranger = excluded.stranger AND (item.stranger OR item.state = 'done'),
        state = CASE WHEN is_stranger AND item.state = 'snoozed' THEN 'snoozed' ELSE 'open' END,
        snoozed_until = CASE WHEN is_stranger THEN item.snoozed_until END,
        alert_due = CASE WHEN is_stranger AND item.state = 'snoozed' THEN NULL ELSE coalesce(item.alert_due, now()) END;
END $$;

-- Takes an item from everyone who has it.
CREATE FUNCTION inbox_settle(item_kind text, item_subject text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM common.inbox_items WHERE kind = item_kind AND subject = item_subject;
END $$;

CREATE FUNCTION announce_inbox() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM common.announce('inbox:' || coalesce(NEW.account_id, OLD.account_id), 'inbox', '');
    IF NEW.alert_due IS NOT NULL THEN
        PERFORM common.announce('inbox-alerts', 'due', '');
    END IF;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER announced AFTER INSERT OR DELETE OR UPDATE OF at, state, snoozed_until ON inbox_items
    FOR EACH ROW EXECUTE FUNCTION announce_inbox();
