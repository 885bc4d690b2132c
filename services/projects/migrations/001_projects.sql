-- +goose Up

CREATE TABLE projects (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name          text NOT NULL,
    key           text NOT NULL,
    review_mode   text NOT NULL,
    brief_version integer NOT NULL DEFAULT 0,
    created_by    text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX projects_key ON projects (created_by, key);

CREATE TABLE members (
    project_id uuid NOT NULL REFERENCES projects,
    account_id text NOT NULL,
    name       text NOT NULL,
    role       text NOT NULL,
    PRIMARY KEY (account_id, project_id)
);
CREATE INDEX members_by_project ON members (project_id);

-- Every version is kept whole.
CREATE TABLE briefs (
    project_id  uuid NOT NULL REFERENCES projects,
    version     integer NOT NULL,
    scope       text NOT NULL,
    goals       text NOT NULL,
    stack       text NOT NULL,
    constraints text NOT NULL,
    context     text NOT NULL,
    author_id   text NOT NULL,
    author      text NOT NULL,
    saved_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, version)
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
