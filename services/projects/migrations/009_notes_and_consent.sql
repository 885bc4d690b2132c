-- +goose Up

-- Projects that exist keep their behaviour.
ALTER TABLE projects ADD require_consent boolean NOT NULL DEFAULT false;
ALTER TABLE projects ALTER require_consent SET DEFAULT true;

CREATE OR REPLACE VIEW project_listings AS
SELECT m.account_id, m.role, p.id, p.name, p.key, p.review_mode, p.created_at, p.columns, p.column_names, p.claim_minutes, p.repository,
    p.brief_version, p.brief_blank, p.brief_unread, b.saved_at AS brief_updated_at, coalesce(b.author, '') AS brief_updated_by,
    coalesce(counted.open, 0) AS open, coalesce(counted.in_review, 0) AS in_review, p.require_consent
FROM members m
JOIN projects p ON p.id = m.project_id
LEFT JOIN briefs b ON b.project_id = p.id AND b.version = p.brief_version,
LATERAL (
    SELECT sum(tickets) FILTER (WHERE status NOT IN ('done', 'cancelled')) AS open,
        sum(tickets) FILTER (WHERE status = 'in_review') AS in_review
    FROM tallies WHERE scope_id = p.id
) counted;

-- A decision is about a ticket as it read. The version moves on with each decision, and whenever one would lapse.
ALTER TABLE tickets ADD consent_version integer NOT NULL DEFAULT 1;
CREATE TABLE consents (
    ticket_id  uuid PRIMARY KEY REFERENCES tickets,
    -- agreed or declined.
    state      text NOT NULL,
    author     text NOT NULL,
    note       text NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT now()
);

-- +goose StatementBegin
CREATE FUNCTION lapse_consent() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
BEGIN
    -- An agent can cancel a ticket and reopen it, which must not undo a decline.
    DELETE FROM consents WHERE ticket_id = NEW.id
        AND (state = 'agreed' OR NEW.status NOT IN ('done', 'cancelled') OR NEW.status = OLD.status);
    NEW.consent_version := OLD.consent_version + 1;
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER lapse_consent BEFORE UPDATE ON tickets FOR EACH ROW WHEN (
    (OLD.title, OLD.description, OLD.risk_class, OLD.expected_files, OLD.criteria, OLD.done_definition, OLD.verification)
        <> (NEW.title, NEW.description, NEW.risk_class, NEW.expected_files, NEW.criteria, NEW.done_definition, NEW.verification)
    OR NEW.status <> OLD.status AND NEW.status IN ('done', 'cancelled')
) EXECUTE FUNCTION lapse_consent();

-- The agents that wait for a decision. A shared agent's terminal is empty if nothing told it.
CREATE TABLE consent_requests (
    ticket_id uuid NOT NULL REFERENCES tickets,
    agent_id  uuid NOT NULL REFERENCES agents ON DELETE CASCADE,
    terminal  text NOT NULL,
    asked_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (ticket_id, agent_id, terminal)
);
CREATE INDEX consent_requests_by_agent ON consent_requests (agent_id);

-- account_id is the person who wrote it, and is empty for an agent's.
ALTER TABLE comments ADD by_agent boolean NOT NULL DEFAULT false, ADD account_id text NOT NULL DEFAULT '';

ALTER TABLE notes
    ADD id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    ADD kind         text NOT NULL DEFAULT 'note',
    -- The accounts of the person who wrote it, and of its agent's person.
    ADD author_id    text NOT NULL DEFAULT '',
    ADD owner_id     text NOT NULL DEFAULT '',
    ADD ticket_id    uuid REFERENCES tickets,
    ADD comment_id   uuid REFERENCES comments,
    -- The terminal of a shared agent that asked for it.
    ADD terminal     text NOT NULL DEFAULT '',
    -- A note for all of a shared agent's terminals is never confirmed as a whole, but by each of them.
    ADD confirmed    boolean NOT NULL DEFAULT false,
    ADD confirmed_by text[] NOT NULL DEFAULT '{}';

UPDATE notes n SET owner_id = a.account_id,
    ticket_id = (SELECT id FROM tickets WHERE project_id = a.project_id AND key = n.ticket_key),
    kind = CASE
        WHEN n.ticket_key = '' THEN 'note'
        WHEN n.text LIKE 'Another session took over %' OR n.text LIKE 'Your claim on % was released. %' THEN 'notice'
        ELSE 'send_back' END
FROM agents a WHERE a.id = n.agent_id;
UPDATE notes SET confirmed = true WHERE read_at IS NOT NULL OR kind = 'notice';

CREATE INDEX notes_unconfirmed ON notes (owner_id) WHERE NOT confirmed;
CREATE INDEX notes_by_ticket ON notes (ticket_id) WHERE ticket_id IS NOT NULL;
CREATE INDEX notes_by_comment ON notes (comment_id) WHERE comment_id IS NOT NULL;

-- The notes that come with their agent's answers. One about a ticket is for the terminal that has the ticket, if one does.
CREATE VIEW unconfirmed_notes AS
SELECT n.id, n.agent_id, n.kind, n.author, n.text, n.ticket_key, n.created_at, n.confirmed_by, coalesce((
    SELECT s.terminal FROM tickets t JOIN sessions s ON (s.agent_id, s.ticket_id) = (t.assignee_id, t.id) AND s.replaced_at IS NULL
    WHERE t.id = n.ticket_id AND t.assignee_id = n.agent_id
), n.terminal) AS terminal
FROM notes n WHERE NOT n.confirmed;

-- Machines wake their sessions, and a paired program may listen for itself.
-- +goose StatementBegin
CREATE FUNCTION announce_note() RETURNS trigger LANGUAGE plpgsql SET search_path = projects, common AS $$
DECLARE
    note notes := coalesce(NEW, OLD);
    project text := (SELECT project_id FROM agents WHERE id = note.agent_id);
BEGIN
    PERFORM announce('projects:' || note.owner_id, 'note', coalesce(project, ''));
    IF NOT NEW.confirmed THEN
        PERFORM announce('project-agent:' || NEW.agent_id, 'note', project);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER announce_left AFTER INSERT ON notes FOR EACH ROW WHEN (NOT NEW.confirmed) EXECUTE FUNCTION announce_note();
CREATE TRIGGER announce_changed AFTER UPDATE OF confirmed, agent_id ON notes FOR EACH ROW EXECUTE FUNCTION announce_note();
CREATE TRIGGER announce_withdrawn AFTER DELETE ON notes FOR EACH ROW WHEN (NOT OLD.confirmed) EXECUTE FUNCTION announce_note();

-- has_notes saves most calls from looking for them.
CREATE OR REPLACE VIEW calling_agents AS
SELECT a.id, a.project_id, a.account_id, a.name, a.platform, a.role, a.session_id, a.dormant, a.brief_read, a.last_call,
    CASE WHEN a.platform <> 'plugin' OR a.suspension <> '' THEN a.suspension ELSE coalesce((
        SELECT tool.suspension FROM agents tool
        WHERE tool.project_id = a.project_id AND tool.account_id = a.account_id AND tool.platform = 'oauth'
    ), '') END AS suspension,
    EXISTS (SELECT FROM notes n WHERE n.agent_id = a.id AND NOT n.confirmed OFFSET 0) AS has_notes
FROM agents a WHERE NOT a.ended;

CREATE OR REPLACE VIEW agent_work AS
SELECT a.id, a.project_id, a.account_id, a.name, a.platform, a.role, a.pair_by, a.last_call, a.suspension, a.ended, a.brief_read,
    (
        SELECT coalesce(round(100 * avg(clean::integer)), 100)
        FROM (SELECT clean FROM handoffs WHERE agent_id = a.id ORDER BY position DESC LIMIT 20) latest
    ) AS compliance_score,
    (
        SELECT coalesce(json_agg(json_build_object(
            'id', id, 'kind', kind, 'author', author, 'byPerson', kind <> 'notice', 'text', text, 'ticketKey', ticket_key,
            'createdAt', created_at, 'readAt', read_at, 'seen', kind <> 'notice' AND (confirmed OR confirmed_by <> '{}')
        ) ORDER BY created_at), '[]')
        FROM (
            SELECT * FROM notes
            WHERE agent_id = a.id AND (note_is_kept(read_at, ticket_key) OR NOT confirmed AND confirmed_by = '{}')
            ORDER BY read_at IS NULL DESC, created_at DESC LIMIT 50
        ) latest
    ) AS notes,
    active.id AS ticket_id, active.key AS ticket_key, active.title AS ticket_title, active.status AS ticket_status,
    active.expected_files, active.claimed_files
FROM agents a
LEFT JOIN LATERAL (
    SELECT latest.*
    FROM unnest('{in_progress,blocked}'::text[] || (SELECT columns FROM projects WHERE id = a.project_id))
        WITH ORDINALITY working (status, rank),
    LATERAL (
        SELECT id, key, title, status, expected_files, claimed_files FROM tickets
        WHERE assignee_id = a.id AND status = working.status ORDER BY updated_at DESC LIMIT 1
    ) latest
    ORDER BY working.rank LIMIT 1
) active ON true;
