-- +goose Up

-- The MCP sessions that their clients have deleted, which every replica then answers with 404.
CREATE TABLE deleted_mcp_sessions (
    credential text NOT NULL,
    id         text NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (credential, id)
);
CREATE INDEX deleted_mcp_sessions_by_age ON deleted_mcp_sessions (at);
