-- +goose Up

-- The clients that the dashboard has registered at other authorization servers.
CREATE TABLE clients (
    -- The issuer and the redirect URI.
    place      text NOT NULL,
    id         text NOT NULL,
    -- The client with its secret, encrypted with the installation's key.
    sealed     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (place, id)
);

-- What moderators decided through this dashboard, at a service that keeps no record of it.
CREATE TABLE decisions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id text NOT NULL,
    decision   jsonb NOT NULL
);
CREATE INDEX decisions_by_account ON decisions (account_id, id);

-- The versions of a brief that an account has been shown, at a service that keeps none. An edit is merged from one of them.
CREATE TABLE seen_briefs (
    account_id text NOT NULL,
    project_id text NOT NULL,
    version    integer NOT NULL,
    brief      jsonb NOT NULL,
    seen_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, project_id, version)
);
