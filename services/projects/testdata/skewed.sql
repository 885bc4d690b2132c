-- One of 200 projects, :project, holds nearly everything: 5,000 tickets, most of them done by :agent, and their ledger.

INSERT INTO projects (name, key, review_mode, created_by)
SELECT 'Small ' || i, 'S' || i, 'medium', 'a_other' FROM generate_series(1, 199) i;

INSERT INTO tickets (project_id, number, key, title, type, description, risk_class, expected_files, criteria, done_definition,
    verification, tags, priority, points, folded, status, position, assignee_id, created_by)
SELECT p.id, n, p.key || '-' || n, 'Retry ' || n, 'feature', '', 'local', '{send.go}', '[{"title": "It works", "evidence": "ledger"}]',
    '', 'go test ./...', '{}', 'normal', 1, 'retry ' || n, CASE WHEN n % 10 = 0 THEN 'backlog' ELSE 'done' END, n,
    CASE WHEN p.id = :project AND n % 10 <> 0 THEN :agent::uuid END, 'acme'
FROM projects p, generate_series(1, CASE p.id WHEN :project THEN 5000 ELSE 1 END) n;

INSERT INTO ledger (project_id, ticket_id, ticket_key, agent_id, author, type, content, file_ref, rationale, severity, folded)
SELECT project_id, id, key, assignee_id, 'bot', 'PROGRESS', 'A step.', '', '', '', 'a step.' FROM tickets, generate_series(1, 2);

INSERT INTO handoffs (ticket_id, agent_id, author, report, changed_files, branch, clean)
SELECT id, assignee_id, 'bot', '{}', '{}', '', true FROM tickets WHERE assignee_id IS NOT NULL;

INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people)
SELECT 'comment', id, project_id, id, NULL, '{a_other}' FROM tickets WHERE status = 'done';
