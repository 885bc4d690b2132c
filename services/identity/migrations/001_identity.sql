-- +goose Up

CREATE TABLE accounts (
    id            text PRIMARY KEY,
    login         text NOT NULL CONSTRAINT accounts_login UNIQUE,
    password_hash text NOT NULL DEFAULT '',
    suspended     boolean NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL DEFAULT now(),
    -- Who its owner is at a company's provider. A name or an address there can pass to someone else; these cannot.
    issuer        text,
    subject       text,
    CONSTRAINT accounts_person UNIQUE (issuer, subject)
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
    -- The secret key under which it holds, so that losing the key signs it out and a rotation can carry it over.
    key_id     text NOT NULL,
    account_id text NOT NULL REFERENCES accounts,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);

-- AI tools that have registered themselves. The dashboard is configured, and has no row.
CREATE TABLE clients (
    id            text PRIMARY KEY,
    name          text NOT NULL,
    redirect_uris text[] NOT NULL,
    secret_hash   bytea,
    -- Cleared once somebody has let it in.
    expires_at    timestamptz
);

-- What one client may do for one account. Deleting the row revokes it.
CREATE TABLE grants (
    id         text PRIMARY KEY,
    account_id text NOT NULL REFERENCES accounts,
    client_id  text NOT NULL,
    -- The dashboard's grant lasts as long as the browser's sign-in.
    browser_id text REFERENCES browsers ON DELETE CASCADE,
    audiences  text[] NOT NULL,
    scopes     text[] NOT NULL DEFAULT '{}',
    -- Whether it has the owner's own powers, which no registered client ever does.
    is_owner   boolean NOT NULL,
    -- A personal token's label, or the client's name.
    name       text NOT NULL,
    -- What the owner agreed to, in words, and for the projects service as its parts.
    access     text NOT NULL DEFAULT '',
    project_id text NOT NULL DEFAULT '',
    can_write  boolean NOT NULL DEFAULT false,
    form_id    text,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_used  timestamptz
);
CREATE UNIQUE INDEX grants_form ON grants (account_id, form_id) WHERE form_id IS NOT NULL;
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

-- Device sign-ins that wait for their owner's answer.
CREATE TABLE devices (
    hash       bytea PRIMARY KEY,
    user_code  text NOT NULL UNIQUE,
    client_id  text NOT NULL REFERENCES clients ON DELETE CASCADE,
    audience   text NOT NULL,
    scopes     text[],
    answered   boolean NOT NULL DEFAULT false,
    polled_at  timestamptz,
    expires_at timestamptz NOT NULL
);

CREATE TABLE audit (
    account_id text NOT NULL,
    id         text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    who        text NOT NULL,
    app        text NOT NULL,
    action     text NOT NULL,
    object     text NOT NULL,
    folded     text NOT NULL,
    PRIMARY KEY (account_id, id)
);
