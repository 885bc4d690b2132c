-- +goose Up

-- An agent whose platform is plugin is one session of the messaging service. It is dormant from that session's end, or a day after
-- its last call, until the session calls again. Later sessions reuse a handle, so only the other agents' names are unique.
ALTER TABLE agents ADD session_id text NOT NULL DEFAULT '', ADD dormant boolean NOT NULL DEFAULT false;
CREATE UNIQUE INDEX agents_of_sessions ON agents (account_id, session_id, project_id) WHERE platform = 'plugin';
CREATE INDEX agents_current ON agents (project_id) WHERE NOT ended AND NOT dormant;
DROP INDEX agents_name;
CREATE UNIQUE INDEX agents_name ON agents (project_id, lower(name)) WHERE NOT ended AND platform <> 'plugin';

-- All of a person's signed-in tools are one agent, so each of its sessions on a ticket says which terminal it is in, and when that
-- last called. Both are empty for any other agent. A session that was taken over stays, so that its id can be refused with the reason.
ALTER TABLE sessions
    ADD terminal text NOT NULL DEFAULT '', ADD last_call timestamptz, ADD replaced_at timestamptz,
    DROP CONSTRAINT sessions_agent_id_ticket_id_key;
CREATE UNIQUE INDEX sessions_current ON sessions (agent_id, ticket_id) WHERE replaced_at IS NULL;
CREATE INDEX sessions_replaced ON sessions (agent_id, replaced_at) WHERE replaced_at IS NOT NULL;
-- Work in progress is in a terminal that is known only by the session's id.
UPDATE sessions s SET terminal = s.id, last_call = coalesce(a.last_call, now())
FROM agents a WHERE a.id = s.agent_id AND a.platform = 'oauth';

-- The messaging session that wrote an entry, and its account.
ALTER TABLE ledger ADD session_id text NOT NULL DEFAULT '', ADD session_owner text NOT NULL DEFAULT '';

CREATE INDEX tickets_held ON tickets (assignee_id) WHERE assignee_id IS NOT NULL AND closed_at IS NULL;

-- The agents that are listed, and that count towards a project's limit.
CREATE VIEW current_agents AS
SELECT id, project_id, name, session_id FROM agents
WHERE NOT ended AND NOT dormant AND agent_is_current(ended, pair_by) AND (platform <> 'plugin' OR last_call > now() - interval '1 day');

-- An agent as its calls find it. Suspending a person's signed-in tools suspends their sessions too.
CREATE VIEW calling_agents AS
SELECT a.id, a.project_id, a.account_id, a.name, a.platform, a.role, a.session_id, a.dormant, a.brief_read, a.last_call,
    CASE WHEN a.platform <> 'plugin' OR a.suspension <> '' THEN a.suspension ELSE coalesce((
        SELECT tool.suspension FROM agents tool
        WHERE tool.project_id = a.project_id AND tool.account_id = a.account_id AND tool.platform = 'oauth'
    ), '') END AS suspension
FROM agents a WHERE NOT a.ended;

DROP VIEW agent_listings;
CREATE VIEW agent_listings AS
SELECT listed.project_id, listed.id, a.name, a.platform, a.role, a.account_id AS person_id, m.name AS person, m.role AS person_role,
    listed.session_id AS session, a.pair_by, a.last_call, (SELECT suspension FROM calling_agents WHERE id = a.id) AS suspension,
    a.brief_read, a.compliance_score, a.notes, coalesce(a.ticket_key, '') AS ticket_key,
    NOT EXISTS (SELECT FROM handoffs WHERE agent_id = a.id) AS no_handoffs
FROM current_agents listed
JOIN agent_work a ON a.id = listed.id
JOIN members m ON (m.project_id, m.account_id) = (a.project_id, a.account_id);

-- The open tickets that have an agent, each with that agent's session on it, if it has begun it.
CREATE VIEW held_tickets AS
SELECT t.project_id, t.id, t.key, t.title, t.status, t.updated_at, t.expected_files, t.claimed_files,
    t.assignee_id AS agent_id, a.name AS agent, a.account_id, a.platform, a.dormant,
    coalesce(s.id, '') AS session_id, coalesce(s.terminal, '') AS terminal, least(a.last_call, s.last_call) AS last_call
FROM tickets t
JOIN agents a ON a.id = t.assignee_id
LEFT JOIN sessions s ON s.agent_id = t.assignee_id AND s.ticket_id = t.id AND s.replaced_at IS NULL
WHERE t.assignee_id IS NOT NULL AND t.closed_at IS NULL;

-- Every claim, with when it lapses. One terminal's calls renew no other's claims.
CREATE VIEW timed_claims AS
SELECT c.project_id, c.folded, c.file, c.ticket_id, c.agent_id, a.name AS agent, a.account_id, a.session_id AS session, c.claimed_at,
    coalesce(s.terminal, '') AS terminal, claims_lapse_at(least(a.last_call, s.last_call), p.claim_minutes) AS lapses_at
FROM claims c
JOIN agents a ON a.id = c.agent_id
JOIN projects p ON p.id = c.project_id
LEFT JOIN sessions s ON s.agent_id = c.agent_id AND s.ticket_id = c.ticket_id AND s.replaced_at IS NULL;

DROP VIEW held_claims;
CREATE VIEW held_claims AS
SELECT c.*, (SELECT key FROM tickets WHERE id = c.ticket_id) AS ticket_key,
    coalesce((SELECT name FROM members WHERE project_id = c.project_id AND account_id = c.account_id), '') AS person
FROM timed_claims c WHERE c.lapses_at > now();

CREATE OR REPLACE VIEW ticket_details AS
SELECT t.project_id, t.number, t.id, t.key, t.title, t.type, t.description, t.risk_class, t.expected_files,
    t.criteria AS acceptance_criteria, t.done_definition, t.verification AS verification_command, t.tags, t.priority, t.points,
    t.status, t.sprint_id, coalesce((SELECT name FROM sprints WHERE id = t.sprint_id), '') AS sprint_name,
    coalesce(a.id::text, '') AS assignee_id, coalesce(a.name, '') AS assignee, t.acknowledged, t.created_by, t.created_at, t.updated_at,
    t.workers AS worked_by, t.own_work_of, t.claimed_files, t.round_from, t.begun_from, t.stumbled AS handoff_refused,
    coalesce(a.session_id, '') AS assignee_session, coalesce(a.account_id, '') AS assignee_account,
    coalesce(a.platform, '') AS assignee_platform, coalesce(a.dormant, false) AS assignee_dormant,
    coalesce(s.terminal, '') AS terminal, coalesce(least(a.last_call, s.last_call), t.updated_at) AS last_call
FROM tickets t
LEFT JOIN agents a ON a.id = t.assignee_id
LEFT JOIN sessions s ON s.agent_id = t.assignee_id AND s.ticket_id = t.id AND s.replaced_at IS NULL;

DROP FUNCTION matching_entries;
-- +goose StatementBegin
CREATE FUNCTION matching_entries(project uuid, words text[] DEFAULT '{}', only_type text DEFAULT '') RETURNS TABLE (
    id uuid, "position" bigint, type text, content text, result text, author text, ticket_id uuid, ticket_key text,
    file_ref text, rationale text, severity text, created_at timestamptz, session text, session_owner text
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT l.id, l.position, l.type, l.content, l.result, l.author, l.ticket_id, l.ticket_key,
        l.file_ref, l.rationale, l.severity, l.created_at, l.session_id, l.session_owner
    FROM ledger l WHERE l.project_id = project AND coalesce(only_type IN ('', l.type) AND has_words(l.folded, words), false);
END;
-- +goose StatementEnd

-- Machines keep a copy of their person's claims, and must hear of every change to them.
-- +goose StatementBegin
CREATE FUNCTION announce_claims() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM announce('projects:' || m.account_id, 'claim', m.project_id::text)
    FROM (SELECT DISTINCT project_id FROM changed) touched,
        LATERAL (SELECT account_id, project_id FROM members WHERE project_id = touched.project_id OFFSET 0) m;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER announce_taken AFTER INSERT ON claims REFERENCING NEW TABLE AS changed EXECUTE FUNCTION announce_claims();
CREATE TRIGGER announce_released AFTER DELETE ON claims REFERENCING OLD TABLE AS changed EXECUTE FUNCTION announce_claims();
