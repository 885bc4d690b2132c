-- Every column gets tickets, and most are done, as in a project that has run for a while.
INSERT INTO tickets (project_id, number, key, title, type, description, risk_class, expected_files, criteria, done_definition, verification,
    tags, priority, points, folded, status, created_by)
SELECT p.id, n, 'PAY-' || n, 'Tidy module ' || n, 'chore', repeat('A sentence about the work. ', 20), 'local', ARRAY['module' || n || '.go'],
    '[{"title": "It works", "evidence": "ledger"}]', 'The module is tidy and its tests pass.', 'go test ./...',
    '{}', ('{critical,high,normal,low}'::text[])[1 + n % 4], n % 8, 'pay-' || n || ' tidy module ' || n || repeat(' a sentence about the work.', 20),
    coalesce(('{backlog,sprint_backlog,in_progress,blocked,in_review,cancelled}'::text[])[1 + n % 10], 'done'), 'acme'
FROM projects p, generate_series(1, :tickets) n;

INSERT INTO ledger (project_id, ticket_id, ticket_key, author, type, content, file_ref, rationale, severity, folded)
SELECT project_id, id, key, 'builder', 'PROGRESS', 'Took step ' || n, '', '', '', 'took step ' || n FROM tickets, generate_series(1, 3) n;
