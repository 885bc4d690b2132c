-- +goose Up

-- A credential that an account is told of. No row holds one. It is either of these:
--   another service's, in a message that was delivered. The row goes with the message's words.
--   one of Meshdeck's own, which was refused. The row has the hash under which it is stored anyway, and goes once it is dead.
CREATE TABLE secret_findings (
    id             text PRIMARY KEY,
    account_id     text NOT NULL REFERENCES accounts ON DELETE CASCADE,
    -- What it is, in words.
    title          text NOT NULL,
    at             timestamptz NOT NULL DEFAULT now(),
    message_id     text UNIQUE REFERENCES messages (id) ON DELETE CASCADE,
    -- The message's sender, or whose key it is.
    participant_id text NOT NULL DEFAULT '',
    hash           bytea UNIQUE,
    kind           text NOT NULL DEFAULT '',
    credential_id  text NOT NULL DEFAULT '',
    project_id     text NOT NULL DEFAULT '',
    -- Who tried to send it, or '' for someone of another account, and in what.
    sent_by        text NOT NULL DEFAULT '',
    sent_in        text NOT NULL DEFAULT '',
    CHECK ((message_id IS NULL) <> (hash IS NULL))
);
CREATE INDEX secret_findings_by_account ON secret_findings (account_id, participant_id);

-- +goose StatementBegin

CREATE FUNCTION settle_finding() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    PERFORM inbox_settle('secret', OLD.id);
    RETURN NULL;
END $$;

CREATE FUNCTION drop_erased_finding() RETURNS trigger LANGUAGE plpgsql SET search_path = messaging, common AS $$
BEGIN
    DELETE FROM secret_findings WHERE message_id = NEW.id;
    RETURN NULL;
END $$;

-- +goose StatementEnd

CREATE TRIGGER settled AFTER DELETE ON secret_findings FOR EACH ROW EXECUTE FUNCTION settle_finding();
CREATE TRIGGER finding_erased AFTER UPDATE OF removed ON messages FOR EACH ROW WHEN (NEW.removed) EXECUTE FUNCTION drop_erased_finding();
