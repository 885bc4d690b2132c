-- +goose Up

CREATE TABLE accounts (
    id            text PRIMARY KEY,
    login         text NOT NULL CONSTRAINT accounts_login UNIQUE,
    password_hash text NOT NULL DEFAULT '',
    suspended     boolean NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL DEFAULT now()
);

-- One-time links. The first-run link has no account yet.
CREATE TABLE links (
    hash       bytea PRIMARY KEY,
    purpose    text NOT NULL,
    account_id text REFERENCES accounts,
    expires_at timestamptz NOT NULL
);

-- Password attempts at a login name, whether or not an account has it.
CREATE TABLE attempts (
    login      text PRIMARY KEY,
    count      integer NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE browsers (
    id         text PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    account_id text NOT NULL REFERENCES accounts,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);

-- What one client may do for one account. Deleting the row revokes it.
CREATE TABLE grants (
    id         text PRIMARY KEY,
    account_id text NOT NULL REFERENCES accounts,
    client_id  text NOT NULL,
    -- The dashboard's grant lasts as long as the browser's sign-in.
    browser_id text REFERENCES browsers ON DELETE CASCADE,
    audiences  text[] NOT NULL,
    scopes     text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX grants_by_account ON grants (account_id);
CREATE INDEX grants_by_browser ON grants (browser_id);

-- Codes, access tokens, refresh tokens and personal tokens. A token's prefix says which it is.
CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    grant_id   text NOT NULL REFERENCES grants ON DELETE CASCADE,
    expires_at timestamptz,
    spent      boolean NOT NULL DEFAULT false,
    -- The refresh token that this one was traded for.
    parent     bytea,
    -- A code's authorization request.
    request    jsonb
);
CREATE INDEX tokens_by_grant ON tokens (grant_id);
