-- A project as version 3 of the schema held it. A blank line ends a transaction.
INSERT INTO migrations (version_id, is_applied) SELECT generate_series(0, 3), true;
INSERT INTO projects (name, key, review_mode, created_by) VALUES ('Payments', 'PAY', 'medium', :lead);
INSERT INTO members SELECT id, :lead, 'acme', 'lead' FROM projects;
INSERT INTO agents (project_id, account_id, name, platform, role, ended, last_call)
SELECT id, :lead, n, 'paired', 'generator', n = 'gone', now() FROM projects, unnest('{builder,gone}'::text[]) n;
INSERT INTO sprints (project_id, number, name, goal, start_date, end_date, capacity, status,
    started_at, closed_at, carried_tickets, carried_points)
SELECT p.id, n, s.name, '', starts, ends, 0, 'closed', now() - (ago + 3) * interval '1 day', now() - ago * interval '1 day', n, n
FROM projects p, (VALUES (1, 'First', '0000-01-01', '9999-12-31', 20),
    (2, 'Second', '2026-01-01', '2999-01-01', 5)) s (n, name, starts, ends, ago);
INSERT INTO tickets (project_id, number, key, title, type, description, risk_class, expected_files, criteria,
    done_definition, verification,
    tags, priority, points, folded, status, position, sprint_id, assignee_id, workers, created_by, created_at, closed_at)
SELECT p.id, n, 'PAY-' || n, 'Add retry', 'feature', 'Text', 'local', '{send.go}', '[]',
    'The sender retries, and has tests.', 'go test ./...',
    '{}', 'normal', 1, 'add retry', t.status, 1::bigint << 51, (SELECT id FROM sprints WHERE number = sprint),
    (SELECT id FROM agents WHERE name = agent),
    ARRAY[:lead], 'acme', now() - CASE n WHEN 1 THEN interval '30 days' ELSE interval '10 days' END, now() - interval '6 days'
FROM projects p, (VALUES
    (1, 'done', 2, NULL),
    (2, 'backlog', NULL, NULL),          -- The second sprint carried it.
    (3, 'sprint_backlog', NULL, NULL),   -- Dragged in.
    (4, 'backlog', 2, NULL),             -- Dragged out.
    (5, 'in_progress', NULL, NULL),      -- Its agent was ended.
    (6, 'in_review', NULL, 'builder'),   -- The agent's work, which the lead once dragged.
    (7, 'in_review', NULL, NULL),        -- The lead's own work.
    (8, 'in_progress', NULL, NULL),      -- The lead's too.
    (9, 'sprint_backlog', NULL, NULL)
) t (n, status, sprint, agent);
INSERT INTO ledger (project_id, ticket_id, ticket_key, agent_id, author, type, content, file_ref, rationale, severity, folded)
SELECT t.project_id, t.id, key, a.id, name, 'STATUS', 'Began', '', '', '', 'began'
FROM tickets t, agents a WHERE number = 5 AND name = 'gone';
INSERT INTO handoffs (ticket_id, agent_id, author, report, changed_files, branch, clean)
SELECT id, assignee_id, CASE number WHEN 6 THEN 'builder' ELSE 'acme' END,
    '{"summary": "Done", "testResults": "TOKEN=hunter2"}', '{send.go}', '', true
FROM tickets WHERE status = 'in_review';

-- The second sprint's close was the last to write it, and one of the two tickets that it carried.
UPDATE sprints SET status = 'closed' WHERE number = 2;
UPDATE tickets SET sprint_id = NULL WHERE number = 2;
