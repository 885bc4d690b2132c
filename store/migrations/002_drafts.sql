-- +goose Up

-- What someone has typed into one field of a brief and not saved, and the version that they typed it over.
CREATE TABLE drafts (
    account_id text NOT NULL,
    project_id text NOT NULL,
    field      text NOT NULL,
    text       text NOT NULL,
    base       integer NOT NULL,
    PRIMARY KEY (account_id, project_id, field)
);
