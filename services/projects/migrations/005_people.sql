-- +goose Up

-- An accepted invitation stays until it expires, so that accepting it again is no error.
ALTER TABLE invitations
    ADD COLUMN created_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    ADD COLUMN accepted_by text,
    ADD COLUMN accepted_at timestamptz,
    -- For one that made an account, the hash of that browser's visitor cookie.
    ADD COLUMN visitor     bytea,
    -- The hash of the clientId that it was made with.
    ADD COLUMN form        bytea;
UPDATE invitations SET created_at = expires_at - interval '7 days';

-- When a person last left a project, was removed or was given a lower role. No invitation from before then undoes it.
CREATE TABLE demotions (
    project_id uuid NOT NULL REFERENCES projects,
    account_id text NOT NULL,
    at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (project_id, account_id)
);

-- The clientId that a project was made with, by which a repeat finds it.
ALTER TABLE projects ADD COLUMN client_id text;

CREATE INDEX invitations_by_grant ON invitations (grant_id);
CREATE INDEX agents_of_account ON agents (account_id) WHERE platform = 'oauth';

-- People go by their handles.
-- +goose StatementBegin
DO $$
BEGIN
    IF to_regclass('identity.accounts') IS NULL THEN
        RETURN;
    END IF;
    UPDATE members m SET name = a.login FROM identity.accounts a WHERE a.id = m.account_id AND m.name <> a.login;
    -- Names step aside first, since accounts may have traded them.
    UPDATE agents g SET name = g.id::text FROM identity.accounts a WHERE a.id = g.account_id AND g.platform = 'oauth';
    UPDATE agents g SET name = a.login || '''s AI tool' FROM identity.accounts a WHERE a.id = g.account_id AND g.platform = 'oauth';
END $$;
-- +goose StatementEnd
