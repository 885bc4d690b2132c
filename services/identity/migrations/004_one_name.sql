-- +goose Up

-- The hash of the visitor cookie of the browser that signed in, or spent a link, by which a form that it repeats is known.
ALTER TABLE browsers ADD COLUMN visitor bytea;
CREATE UNIQUE INDEX browsers_visitor ON browsers (account_id, visitor);
DROP INDEX browsers_by_account;
ALTER TABLE links ADD COLUMN spent_by bytea;
CREATE INDEX links_by_account ON links (account_id);

-- A device's row outlasts its answer, for the browser that gave it to see again.
ALTER TABLE devices ADD COLUMN allowed boolean NOT NULL DEFAULT false, ADD COLUMN answered_by text;

-- The apps, tokens and browsers that were revoked lately, so that asking again is no error.
CREATE TABLE revoked (
    id         text PRIMARY KEY,
    account_id text NOT NULL,
    expires_at timestamptz NOT NULL
);

-- An account's login is now its handle. One that differed still signs in with its password, until that or the handle changes.
ALTER TABLE accounts ADD COLUMN earlier_login text UNIQUE;

-- +goose StatementBegin
DO $$
DECLARE
    account record;
    chosen text;
    n integer;
BEGIN
    -- A new database has no accounts, and no messaging schema yet.
    IF NOT EXISTS (SELECT FROM accounts) OR to_regclass('messaging.names') IS NULL THEN
        RETURN;
    END IF;
    -- Every login that changes steps aside first, since accounts may have traded names.
    UPDATE accounts a SET earlier_login = login, login = id
    WHERE NOT EXISTS (SELECT FROM messaging.accounts m WHERE m.id = a.id AND m.handle = a.login);
    UPDATE accounts a SET login = m.handle FROM messaging.accounts m WHERE m.id = a.id AND m.handle IS NOT NULL AND a.login = a.id;

    -- An account whose login was somebody else's name got no handle. It goes by a numbered one until it chooses.
    FOR account IN SELECT id, earlier_login FROM accounts WHERE login = id ORDER BY created_at LOOP
        chosen := account.earlier_login;
        n := 1;
        WHILE EXISTS (SELECT FROM accounts WHERE login = chosen OR (n > 1 AND earlier_login = chosen)) OR EXISTS (
            SELECT FROM messaging.names
            WHERE name = chosen AND account_id <> account.id AND coalesce(released_at >= now() - interval '30 days', true)
        ) LOOP
            n := n + 1;
            chosen := left(account.earlier_login, 31 - length(n::text)) || '-' || n;
        END LOOP;
        UPDATE accounts SET login = chosen, earlier_login = nullif(earlier_login, chosen) WHERE id = account.id;
    END LOOP;
END $$;
-- +goose StatementEnd
