-- +goose Up

-- The rules and column lists that several statements share. The planner inlines each of them.

-- A project as each of its people sees it.
CREATE VIEW project_listings AS
SELECT m.account_id, m.role, p.id, p.name, p.key, p.review_mode, p.created_at, p.columns, p.column_names, p.claim_minutes, p.repository,
    p.brief_version, p.brief_blank, p.brief_unread, b.saved_at AS brief_updated_at, coalesce(b.author, '') AS brief_updated_by,
    coalesce(counted.open, 0) AS open, coalesce(counted.in_review, 0) AS in_review
FROM members m
JOIN projects p ON p.id = m.project_id
LEFT JOIN briefs b ON b.project_id = p.id AND b.version = p.brief_version,
LATERAL (
    SELECT sum(tickets) FILTER (WHERE status NOT IN ('done', 'cancelled')) AS open,
        sum(tickets) FILTER (WHERE status = 'in_review') AS in_review
    FROM tallies WHERE scope_id = p.id
) counted;

-- Invitations that can still be accepted.
CREATE VIEW open_invitations AS
SELECT id, project_id, account_id, role, grant_id, form, expires_at FROM invitations
WHERE expires_at > now() AND accepted_by IS NULL;

-- Whether an agent has a key that works, a pairing code that has not expired, or signs in.
CREATE FUNCTION agent_is_current(ended boolean, pair_by timestamptz) RETURNS boolean LANGUAGE sql STABLE
    RETURN NOT ended AND coalesce(pair_by > now(), true);

-- A note stays a day past its first reading, so that a lost answer does not lose it. One about a ticket stays until that is handed in.
CREATE FUNCTION note_is_kept(read_at timestamptz, ticket_key text) RETURNS boolean LANGUAGE sql STABLE
    RETURN read_at IS NULL OR read_at > now() - interval '1 day' OR ticket_key <> '';

-- An agent, with its score, its notes from old to new, and the ticket that it works on, if there is one.
CREATE VIEW agent_work AS
SELECT a.id, a.project_id, a.account_id, a.name, a.platform, a.role, a.pair_by, a.last_call, a.suspension, a.ended, a.brief_read,
    (
        SELECT coalesce(round(100 * avg(clean::integer)), 100)
        FROM (SELECT clean FROM handoffs WHERE agent_id = a.id ORDER BY position DESC LIMIT 20) latest
    ) AS compliance_score,
    (
        SELECT coalesce(json_agg(json_build_object(
            'author', author, 'text', text, 'ticketKey', ticket_key, 'createdAt', created_at, 'readAt', read_at
        ) ORDER BY created_at), '[]')
        FROM (
            SELECT author, text, ticket_key, created_at, read_at FROM notes
            WHERE agent_id = a.id AND note_is_kept(read_at, ticket_key)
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

-- A project's current agents, as its people see them.
CREATE VIEW agent_listings AS
SELECT a.project_id, a.id, a.name, a.platform, a.role, a.account_id AS person_id, m.name AS person, m.role AS person_role,
    a.pair_by, a.last_call, a.suspension, a.brief_read, a.compliance_score, a.notes, coalesce(a.ticket_key, '') AS ticket_key,
    NOT EXISTS (SELECT FROM handoffs WHERE agent_id = a.id) AS no_handoffs
FROM agent_work a JOIN members m USING (project_id, account_id)
WHERE agent_is_current(a.ended, a.pair_by);

-- When an agent's claims run out, unless it calls again.
CREATE FUNCTION claims_lapse_at(last_call timestamptz, claim_minutes integer) RETURNS timestamptz LANGUAGE sql STABLE
    RETURN last_call + make_interval(mins => claim_minutes);

-- The claims that have not lapsed. A file has a row for each ticket that its agent holds it for.
CREATE VIEW held_claims AS
SELECT c.project_id, c.folded, c.file, c.ticket_id, (SELECT key FROM tickets WHERE id = c.ticket_id) AS ticket_key,
    c.agent_id, a.name AS agent, c.claimed_at, claims_lapse_at(a.last_call, p.claim_minutes) AS lapses_at
FROM claims c JOIN agents a ON a.id = c.agent_id JOIN projects p ON p.id = c.project_id
WHERE claims_lapse_at(a.last_call, p.claim_minutes) > now();

-- An open sprint is counted as it stands, and a closed one as it stood at its close.
CREATE VIEW sprint_listings AS
SELECT s.project_id, s.number, s.id, s.name, s.goal, s.start_date, s.end_date, s.capacity AS capacity_points, s.status,
    s.started_at, s.closed_at, coalesce(s.carried_to::text, '') AS carried_to, counted.*
FROM sprints s, LATERAL (
    SELECT s.carried_tickets + s.done_tickets + coalesce(sum(t.tickets), 0) AS tickets,
        s.carried_points + s.done_points + coalesce(sum(t.points), 0) AS points,
        s.done_tickets + coalesce(sum(t.tickets) FILTER (WHERE t.status = 'done'), 0) AS tickets_done,
        s.done_points + coalesce(sum(t.points) FILTER (WHERE t.status = 'done'), 0) AS points_done
    FROM tallies t WHERE t.scope_id = s.id AND t.status <> 'cancelled' AND s.status <> 'closed'
) counted;

-- The column in which a ticket of this sprint, or of none, waits.
CREATE FUNCTION backlog_of(sprint uuid) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN sprint IS NULL THEN 'backlog' ELSE 'sprint_backlog' END;

-- A ticket in full.
CREATE VIEW ticket_details AS
SELECT t.project_id, t.number, t.id, t.key, t.title, t.type, t.description, t.risk_class, t.expected_files,
    t.criteria AS acceptance_criteria, t.done_definition, t.verification AS verification_command, t.tags, t.priority, t.points,
    t.status, t.sprint_id, coalesce((SELECT name FROM sprints WHERE id = t.sprint_id), '') AS sprint_name,
    coalesce(a.id::text, '') AS assignee_id, coalesce(a.name, '') AS assignee, t.acknowledged, t.created_by, t.created_at, t.updated_at,
    t.workers AS worked_by, t.own_work_of, t.claimed_files, t.round_from, t.begun_from, t.stumbled AS handoff_refused
FROM tickets t LEFT JOIN agents a ON a.id = t.assignee_id;

-- +goose StatementBegin
CREATE FUNCTION latest_handoff(ticket uuid)
RETURNS TABLE (id uuid, report jsonb, changed_files text[], branch text, author text, created_at timestamptz) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT h.id, h.report, h.changed_files, h.branch, h.author, h.created_at FROM handoffs h
    WHERE h.ticket_id = ticket ORDER BY h.position DESC LIMIT 1;
END;
-- +goose StatementEnd

-- The cards of a project's tickets that pass a filter. An argument that is left at its default filters nothing.
-- The coalesce hides the filter from the planner, which would expect so many conditions to match no row. So no index serves it,
-- and each caller adds the condition for the index that it means to start from.
-- +goose StatementBegin
CREATE FUNCTION matching_cards(
    project uuid, words text[] DEFAULT '{}', only_sprint uuid DEFAULT NULL, only_unplanned boolean DEFAULT false,
    only_type text DEFAULT '', only_priority text DEFAULT '', only_assignee uuid DEFAULT NULL
) RETURNS TABLE (
    id uuid, key text, project_id uuid, title text, type text, status text, priority text, points integer, sprint_id uuid,
    unplanned boolean, assignee_id uuid, assignee text, updated_at timestamptz, "position" bigint, handoff_id text
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT t.id, t.key, t.project_id, t.title, t.type, t.status, t.priority, t.points, t.sprint_id,
        t.sprint_id IS NULL AND t.closed_at IS NULL, t.assignee_id,
        coalesce((SELECT a.name FROM agents a WHERE a.id = t.assignee_id), ''), t.updated_at, t.position,
        coalesce(CASE WHEN t.status = 'in_review' THEN (SELECT h.id::text FROM latest_handoff(t.id) h) END, '')
    FROM tickets t
    WHERE coalesce(
        t.project_id = project
        AND (only_sprint IS NULL OR t.sprint_id = only_sprint)
        AND (NOT only_unplanned OR t.sprint_id IS NULL AND t.closed_at IS NULL)
        AND (only_type = '' OR t.type = only_type)
        AND (only_priority = '' OR t.priority = only_priority)
        AND (only_assignee IS NULL OR t.assignee_id = only_assignee)
        AND has_words(t.folded, words),
        false);
END;
-- +goose StatementEnd

-- The entries of a project's ledger that pass a filter, which is hidden from the planner as in matching_cards.
-- +goose StatementBegin
CREATE FUNCTION matching_entries(project uuid, words text[] DEFAULT '{}', only_type text DEFAULT '') RETURNS TABLE (
    id uuid, "position" bigint, type text, content text, result text, author text, ticket_id uuid, ticket_key text,
    file_ref text, rationale text, severity text, created_at timestamptz
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT l.id, l.position, l.type, l.content, l.result, l.author, l.ticket_id, l.ticket_key,
        l.file_ref, l.rationale, l.severity, l.created_at
    FROM ledger l WHERE l.project_id = project AND coalesce(only_type IN ('', l.type) AND has_words(l.folded, words), false);
END;
-- +goose StatementEnd

-- The tests of a ticket's round of work, the latest first, as a JSON list. It takes in twice what one handoff can log.
-- +goose StatementBegin
CREATE FUNCTION round_tests(ticket uuid, round_from bigint) RETURNS TABLE (tests json) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT json_agg(json_build_object('text', latest.content, 'result', latest.result) ORDER BY latest.position DESC)
    FROM (
        SELECT l.content, l.result, l.position FROM ledger l
        WHERE l.ticket_id = ticket AND l.position > round_from AND l.type = 'TESTED' ORDER BY l.position DESC LIMIT 200
    ) latest;
END;
-- +goose StatementEnd
