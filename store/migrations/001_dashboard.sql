-- +goose Up

-- The session manager's own table. A session holds only a login's id and a toast.
CREATE TABLE sessions (
    token  text PRIMARY KEY,
    data   bytea NOT NULL,
    expiry timestamptz NOT NULL
);
CREATE INDEX sessions_by_expiry ON sessions (expiry);

-- A signed-in browser. Sessions are saved by upsert, so a slow request could
-- bring one back after a sign-out; nothing brings back a row deleted here.
CREATE TABLE logins (
    id         text PRIMARY KEY,
    account_id text NOT NULL,
    -- The OAuth tokens, encrypted with the installation's key.
    tokens     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);

CREATE TABLE preferences (
    account_id text PRIMARY KEY,
    zone       text NOT NULL
);

CREATE TABLE settings (
    name  text PRIMARY KEY,
    value text NOT NULL
);
