-- A project that has run for a while: most tickets are done, and a few agents, files and tickets see most of the work.
-- "Quagga" is in five tickets and their ledger. PAY-10 is the same in every set: in review, after a long discussion.
INSERT INTO agents (project_id, account_id, name, platform, role, hash, brief_read, last_call)
SELECT id, :account, 'worker-' || n, 'paired', 'generator', sha256(n::text::bytea), 1, now() - random() ^ 3 * interval '9 days'
FROM projects, generate_series(1, 12) n;

-- Two weeks each. The last is planned, and the one before it active.
INSERT INTO sprints (project_id, number, name, goal, start_date, end_date, capacity, status, started_at, closed_at)
SELECT id, n, 'Sprint ' || n, pg_temp.prose(12), began::date, began::date + 13, 100,
    CASE last - n WHEN 0 THEN 'planning' WHEN 1 THEN 'active' ELSE 'closed' END,
    CASE WHEN n < last THEN began END, CASE WHEN n < last - 1 THEN began + interval '13 days' END
FROM projects, ceil(sqrt(:tickets) / 2) last, generate_series(1, last::int) n,
    LATERAL (SELECT now() - (last - n - 0.5) * interval '14 days' AS began) dated;

CREATE TEMP TABLE drafts ON COMMIT DROP AS
SELECT n, left(pg_temp.prose(3 + random() * 6), 100) AS title,
    pg_temp.prose(15 + random() ^ 4 * 200) || CASE WHEN n % (:tickets / 5) = 7 THEN ' quagga.' ELSE '.' END AS description,
    'src/' || pg_temp.prose(1) || '.go' AS file, 'worker-' || floor(13 ^ random()) AS assignee,
    CASE WHEN n = 10 THEN 'in_review' WHEN n % (:tickets / 5) = 7 THEN 'done'
        ELSE coalesce(('{backlog,backlog,backlog,sprint_backlog,in_progress,blocked,in_review,cancelled}'::text[])
            [1 + floor(random() * 20)], 'done')
            END AS status,
    now() - (:tickets - n) * (SELECT now() - min(started_at) FROM sprints) / :tickets AS at
FROM generate_series(1, :tickets) n;

INSERT INTO tickets (project_id, number, key, title, type, description, risk_class, expected_files, criteria, done_definition, verification,
    tags, priority, points, folded, status, position, sprint_id, assignee_id, acknowledged, created_by, created_at, updated_at, closed_at)
SELECT a.project_id, n, 'PAY-' || n, title, ('{feature,bug,chore,refactor,spike,docs}'::text[])[floor(7 ^ random())], description,
    'local', ARRAY[file],
    '[{"title": "It works", "evidence": "ledger"}]', 'The change is made and its tests pass.', 'go test ./...',
    '{}', ('{normal,high,low,critical}'::text[])[floor(5 ^ random())], floor(9 ^ random()),
    concat_ws(' ', 'pay-' || n, title, description, file),
    d.status, (1::bigint << 52) - nextval('closings'),
    CASE WHEN d.status = 'done' THEN (SELECT id FROM sprints WHERE started_at <= at ORDER BY number DESC LIMIT 1)
        WHEN d.status <> 'backlog' AND n > :tickets - 100 THEN (SELECT id FROM sprints WHERE status = 'active')
        WHEN d.status = 'sprint_backlog' THEN (SELECT id FROM sprints WHERE status = 'planning') END,
    CASE WHEN d.status NOT LIKE '%backlog' THEN a.id END, d.status NOT LIKE '%backlog', 'acme', at, at, at
FROM drafts d JOIN agents a ON a.name = assignee ORDER BY n;

INSERT INTO sprint_records SELECT s.id, position, t.id, t.status, points, t.closed_at
FROM tickets t JOIN sprints s ON s.id = sprint_id AND s.status = 'closed';
UPDATE sprints s SET (done_tickets, done_points) = (SELECT count(*), coalesce(sum(points), 0) FROM sprint_records WHERE sprint_id = s.id);

CREATE TEMP TABLE worked ON COMMIT DROP AS
SELECT t.*, a.name AS author, CASE WHEN number = 10 THEN 20 ELSE 1 + (random() ^ 4 * 20)::int END AS steps
FROM tickets t JOIN agents a ON a.id = assignee_id;

INSERT INTO ledger (project_id, ticket_id, ticket_key, agent_id, author, type, content, file_ref, rationale, severity, folded,
    created_at, result)
SELECT project_id, id, key, assignee_id, author, kind, content, '', '', '', concat_ws(' ', lower(key), author, content), created_at,
    CASE kind WHEN 'TESTED' THEN 'passed' ELSE '' END FROM (
    SELECT w.*, CASE WHEN step = steps THEN 'TESTED' ELSE ('{PROGRESS,CHANGED,FOUND,BLOCKED}'::text[])[floor(5 ^ random())] END AS kind,
        pg_temp.prose(5 + random() ^ 4 * 60) || CASE WHEN step = 1 AND description LIKE '%quagga.' THEN ' quagga.' ELSE '.'
            END AS content
    FROM worked w, generate_series(1, steps) step
    ORDER BY number, step
) entries;

INSERT INTO comments (ticket_id, author, text, created_at)
SELECT id, 'acme', pg_temp.prose(5 + random() ^ 4 * 60), created_at + n * interval '1 second'
FROM worked, generate_series(1, steps / 4) n;

INSERT INTO handoffs (ticket_id, agent_id, author, report, changed_files, branch, clean, created_at)
SELECT id, assignee_id, author, jsonb_build_object('moduleName', expected_files[1], 'summary', title), expected_files, lower(key),
    random() < 0.9, created_at
FROM worked WHERE status IN ('in_review', 'done') ORDER BY number;

INSERT INTO open_items (kind, subject, project_id, ticket_id, agent_id, people, text, at)
SELECT 'blocker', id, project_id, id, assignee_id, '{}', title, created_at FROM worked WHERE status = 'blocked';
-- Its people heard of all this long ago.
UPDATE inbox_items SET alert_due = NULL WHERE kind IN ('blocker', 'handoff');
