-- +goose Up

-- Every write in a project locks its row here, so that its rules see one state.
CREATE TABLE projects (
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name          text NOT NULL,
    key           text NOT NULL,
    review_mode   text NOT NULL,
    columns       text[] NOT NULL DEFAULT '{}',
    claim_minutes integer NOT NULL DEFAULT 30,
    repository    text NOT NULL DEFAULT '',
    brief_version integer NOT NULL DEFAULT 0,
    brief_blank   boolean NOT NULL DEFAULT true,
    brief_unread  boolean NOT NULL DEFAULT false,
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

-- An invitation goes with the lead who made it.
CREATE TABLE invitations (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    hash       bytea NOT NULL UNIQUE,
    project_id uuid NOT NULL,
    account_id text NOT NULL,
    role       text NOT NULL,
    grant_id   text NOT NULL,
    expires_at timestamptz NOT NULL,
    FOREIGN KEY (account_id, project_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX invitations_by_project ON invitations (project_id);

-- Every version is kept whole.
CREATE TABLE briefs (
    project_id  uuid NOT NULL REFERENCES projects,
    version     integer NOT NULL,
    scope       text NOT NULL,
    goals       text NOT NULL,
    stack       text NOT NULL,
    constraints text NOT NULL,
    context     text NOT NULL,
    fields      text[] NOT NULL,
    author_id   text NOT NULL,
    author      text NOT NULL,
    by_agent    boolean NOT NULL,
    saved_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, version)
);
CREATE INDEX briefs_by_author ON briefs (project_id, author_id, saved_at);

CREATE TABLE agents (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    project_id uuid NOT NULL REFERENCES projects,
    account_id text NOT NULL,
    name       text NOT NULL,
    platform   text NOT NULL,
    role       text NOT NULL,
    -- The hash of its pairing code until pair_by is cleared, and of its key from then on.
    hash       bytea UNIQUE,
    pair_by    timestamptz,
    -- The grant that paired it.
    grant_id   text,
    suspension text NOT NULL DEFAULT '',
    ended      boolean NOT NULL DEFAULT false,
    brief_read integer NOT NULL DEFAULT 0,
    last_call  timestamptz
);
CREATE UNIQUE INDEX agents_of_people ON agents (project_id, account_id) WHERE platform = 'oauth';
CREATE INDEX agents_by_grant ON agents (grant_id) WHERE NOT ended;
CREATE UNIQUE INDEX agents_name ON agents (project_id, lower(name)) WHERE NOT ended;

CREATE TABLE sprints (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    project_id      uuid NOT NULL REFERENCES projects,
    number          integer NOT NULL,
    name            text NOT NULL,
    goal            text NOT NULL,
    start_date      text NOT NULL,
    end_date        text NOT NULL,
    capacity        integer NOT NULL,
    status          text NOT NULL DEFAULT 'planning',
    started_at      timestamptz,
    closed_at       timestamptz,
    -- What was unfinished, and left it, at its close.
    carried_tickets integer NOT NULL DEFAULT 0,
    carried_points  integer NOT NULL DEFAULT 0,
    UNIQUE (project_id, number)
);
CREATE UNIQUE INDEX sprints_active ON sprints (project_id) WHERE status = 'active';

CREATE TABLE tickets (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    project_id      uuid NOT NULL REFERENCES projects,
    number          integer NOT NULL,
    key             text NOT NULL,
    title           text NOT NULL,
    type            text NOT NULL,
    description     text NOT NULL,
    risk_class      text NOT NULL,
    expected_files  text[] NOT NULL,
    criteria        jsonb NOT NULL,
    done_definition text NOT NULL,
    verification    text NOT NULL,
    tags            text[] NOT NULL,
    priority        text NOT NULL,
    points          integer NOT NULL,
    folded          text NOT NULL,
    status          text NOT NULL,
    position        bigint NOT NULL,
    sprint_id       uuid REFERENCES sprints,
    assignee_id     uuid REFERENCES agents,
    acknowledged    boolean NOT NULL DEFAULT false,
    -- The agents and people who worked on it, and so may not approve it.
    workers         text[] NOT NULL DEFAULT '{}',
    -- Positions in the ledger: where this round of work started, and where it was last begun.
    round_from      bigint NOT NULL DEFAULT 0,
    begun_from      bigint NOT NULL DEFAULT 0,
    -- A gate has refused this round's handoff.
    stumbled        boolean NOT NULL DEFAULT false,
    created_by      text NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    closed_at       timestamptz,
    UNIQUE (project_id, number)
);
CREATE INDEX tickets_board ON tickets (project_id, position);
CREATE INDEX tickets_column ON tickets (project_id, status, position);
CREATE INDEX tickets_by_sprint ON tickets (sprint_id, status, position) WHERE sprint_id IS NOT NULL;
CREATE INDEX tickets_by_assignee ON tickets (assignee_id, status, updated_at) WHERE assignee_id IS NOT NULL;

-- Open tickets sort by priority and then age; closed ones follow, the latest first. No two in a project share a position.
CREATE SEQUENCE closings;
-- +goose StatementBegin
CREATE FUNCTION place_ticket() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NEW.status NOT IN ('done', 'cancelled') THEN
        NEW.position := (array_position('{critical,high,normal,low}', NEW.priority)::bigint << 32) + NEW.number;
        NEW.closed_at := NULL;
    ELSIF NEW.closed_at IS NULL THEN
        NEW.position := (1::bigint << 52) - nextval('closings');
        NEW.closed_at := now();
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER place BEFORE INSERT OR UPDATE ON tickets FOR EACH ROW EXECUTE FUNCTION place_ticket();

-- True counts that cost the same however many tickets there are. A scope is a project or a sprint.
CREATE TABLE tallies (
    scope_id uuid NOT NULL,
    status   text NOT NULL,
    tickets  integer NOT NULL,
    points   integer NOT NULL,
    PRIMARY KEY (scope_id, status)
);
-- +goose StatementBegin
CREATE FUNCTION tally_tickets() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO tallies AS t
    SELECT scope, status, sum(TG_ARGV[0]::integer), sum(TG_ARGV[0]::integer * points)
    FROM changed, unnest(ARRAY[project_id, sprint_id]) scope WHERE scope IS NOT NULL GROUP BY 1, 2
    ON CONFLICT (scope_id, status) DO UPDATE SET tickets = t.tickets + excluded.tickets, points = t.points + excluded.points;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER tally_new AFTER INSERT ON tickets REFERENCING NEW TABLE AS changed EXECUTE FUNCTION tally_tickets('1');
CREATE TRIGGER tally_in AFTER UPDATE ON tickets REFERENCING NEW TABLE AS changed EXECUTE FUNCTION tally_tickets('1');
CREATE TRIGGER tally_out AFTER UPDATE ON tickets REFERENCING OLD TABLE AS changed EXECUTE FUNCTION tally_tickets('-1');

CREATE TABLE sessions (
    id        text COLLATE "C" PRIMARY KEY,
    agent_id  uuid NOT NULL REFERENCES agents,
    ticket_id uuid NOT NULL REFERENCES tickets,
    UNIQUE (agent_id, ticket_id)
);

CREATE TABLE claims (
    project_id uuid NOT NULL REFERENCES projects,
    folded     text COLLATE "C" NOT NULL,
    file       text NOT NULL,
    agent_id   uuid NOT NULL REFERENCES agents,
    ticket_id  uuid NOT NULL REFERENCES tickets,
    claimed_at timestamptz NOT NULL DEFAULT now(),
    -- An agent that wants one file for two tickets holds it until it has handed off both.
    PRIMARY KEY (project_id, folded, ticket_id)
);
CREATE INDEX claims_by_agent ON claims (agent_id);
CREATE INDEX claims_by_ticket ON claims (ticket_id);

CREATE TABLE ledger (
    position   bigint GENERATED ALWAYS AS IDENTITY,
    id         uuid NOT NULL DEFAULT gen_random_uuid(),
    project_id uuid NOT NULL REFERENCES projects,
    ticket_id  uuid REFERENCES tickets,
    ticket_key text NOT NULL,
    agent_id   uuid REFERENCES agents,
    author     text NOT NULL,
    type       text NOT NULL,
    content    text NOT NULL,
    file_ref   text NOT NULL,
    rationale  text NOT NULL,
    severity   text NOT NULL,
    folded     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_id, position)
);
CREATE INDEX ledger_by_ticket ON ledger (ticket_id, position);
CREATE INDEX ledger_by_type ON ledger (project_id, type, position);

CREATE TABLE handoffs (
    position      bigint GENERATED ALWAYS AS IDENTITY,
    id            uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    ticket_id     uuid NOT NULL REFERENCES tickets,
    agent_id      uuid REFERENCES agents,
    author        text NOT NULL,
    report        jsonb NOT NULL,
    changed_files text[] NOT NULL,
    branch        text NOT NULL,
    -- It passed every gate at the first try.
    clean         boolean NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX handoffs_by_ticket ON handoffs (ticket_id, position);
CREATE INDEX handoffs_by_agent ON handoffs (agent_id, position);

CREATE TABLE comments (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    ticket_id  uuid NOT NULL REFERENCES tickets,
    author     text NOT NULL,
    text       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX comments_by_ticket ON comments (ticket_id, created_at);

CREATE TABLE notes (
    agent_id   uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    author     text NOT NULL,
    text       text NOT NULL,
    ticket_key text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    read_at    timestamptz
);
CREATE INDEX notes_by_agent ON notes (agent_id);

-- The answers to writes that carried an idempotency key.
CREATE TABLE replays (
    project_id uuid NOT NULL REFERENCES projects,
    actor_id   text NOT NULL,
    key        text NOT NULL,
    request    bytea NOT NULL,
    answer     bytea NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (project_id, actor_id, key)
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
