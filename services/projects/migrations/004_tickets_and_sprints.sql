-- +goose Up

-- Added columns as a lead spelled them, by status.
ALTER TABLE projects ADD column_names jsonb NOT NULL DEFAULT '{}';

-- Every file that its agent has claimed for it, held now or not.
ALTER TABLE tickets ADD claimed_files text[] NOT NULL DEFAULT '{}';
-- The person who handed in, as their own, the work that is in review. From here on, workers holds agents alone.
ALTER TABLE tickets ADD own_work_of text NOT NULL DEFAULT '';

-- How a TESTED entry came out: passed, failed or not_stated. It is empty for any other.
ALTER TABLE ledger ADD result text NOT NULL DEFAULT '';

-- With carried_tickets and carried_points, a sprint's figures at its close.
ALTER TABLE sprints ADD done_tickets integer NOT NULL DEFAULT 0, ADD done_points integer NOT NULL DEFAULT 0, ADD carried_to uuid REFERENCES sprints;

-- How each ticket stood when its sprint closed: carried, done or cancelled.
CREATE TABLE sprint_records (
    sprint_id uuid NOT NULL REFERENCES sprints,
    position  bigint NOT NULL,
    ticket_id uuid NOT NULL REFERENCES tickets,
    outcome   text NOT NULL,
    points    integer NOT NULL,
    closed_at timestamptz,
    PRIMARY KEY (sprint_id, position)
);

-- Sprints that are closed already keep the figures that they have now.
INSERT INTO sprint_records
SELECT s.id, t.position, t.id, t.status, t.points, t.closed_at
FROM sprints s JOIN tickets t ON t.sprint_id = s.id WHERE s.status = 'closed' AND t.closed_at IS NOT NULL;

-- Only the number that each carried was kept, so they are named where that is certain: if no more tickets than that were open
-- at the close, or else for those whose row the closing transaction was the last to write. This must precede any update of either table.
INSERT INTO sprint_records
SELECT sprint_id, number, id, 'carried', points, NULL FROM (
    SELECT s.id AS sprint_id, s.carried_tickets, t.number, t.id, t.points, t.xmin = s.xmin AS untouched,
        count(*) OVER sprint AS were_open, count(*) FILTER (WHERE t.xmin = s.xmin) OVER sprint AS are_untouched
    FROM sprints s JOIN tickets t ON t.project_id = s.project_id AND t.created_at <= s.closed_at AND coalesce(t.closed_at > s.closed_at, true)
    WHERE s.status = 'closed' AND s.carried_tickets > 0
    WINDOW sprint AS (PARTITION BY s.id)
) candidates
WHERE were_open = carried_tickets OR (untouched AND are_untouched <= carried_tickets);

UPDATE sprints s SET (done_tickets, done_points) = (
    SELECT count(*), coalesce(sum(points), 0) FROM sprint_records WHERE sprint_id = s.id AND outcome = 'done')
WHERE status = 'closed';

-- A date is from 1970 to 9998, and a sprint lasts 366 days at most.
UPDATE sprints SET start_date = '' WHERE start_date <> '' AND left(start_date, 4)::integer NOT BETWEEN 1970 AND 9998;
UPDATE sprints SET end_date = '' WHERE end_date <> '' AND left(end_date, 4)::integer NOT BETWEEN 1970 AND 9998;
UPDATE sprints SET end_date = to_char(start_date::date + 365, 'YYYY-MM-DD') WHERE nullif(end_date, '')::date - nullif(start_date, '')::date > 365;

-- A ticket in review is a person's own work if they handed it in themselves, and no agent holds it.
UPDATE tickets t SET own_work_of = m.account_id
FROM members m
WHERE t.status = 'in_review' AND t.assignee_id IS NULL AND m.project_id = t.project_id AND m.account_id = ANY (t.workers)
    AND (SELECT agent_id IS NULL AND author = m.name FROM handoffs WHERE ticket_id = t.id ORDER BY position DESC LIMIT 1);

-- Tickets that were left with an agent that can no longer work, or with nobody after it, wait for another.
UPDATE tickets t SET assignee_id = NULL, acknowledged = false, status = CASE WHEN sprint_id IS NULL THEN 'backlog' ELSE 'sprint_backlog' END
WHERE status NOT IN ('backlog', 'sprint_backlog', 'in_review', 'done', 'cancelled') AND EXISTS (
    SELECT FROM agents a LEFT JOIN members m USING (project_id, account_id)
    WHERE (a.ended OR coalesce(m.role, 'viewer') = 'viewer') AND a.id = coalesce(t.assignee_id, (
        SELECT agent_id FROM ledger WHERE ticket_id = t.id AND position >= t.round_from AND agent_id IS NOT NULL ORDER BY position DESC LIMIT 1)));
UPDATE tickets t SET assignee_id = NULL
FROM agents a JOIN members m USING (project_id, account_id) WHERE a.id = t.assignee_id AND m.role = 'viewer' AND t.closed_at IS NULL;

UPDATE tickets t SET claimed_files = ARRAY(
    SELECT DISTINCT ON (lower(file)) file FROM (
        SELECT file FROM claims WHERE ticket_id = t.id
        UNION ALL
        SELECT unnest(changed_files) FROM (SELECT * FROM handoffs WHERE ticket_id = t.id ORDER BY position DESC LIMIT 1) latest
        WHERE agent_id = t.assignee_id
    ) files LIMIT 500)
WHERE assignee_id IS NOT NULL AND closed_at IS NULL AND status NOT IN ('backlog', 'sprint_backlog');

-- A ticket that waits is in the sprint backlog if it is in a sprint. Where the two disagreed, the column that people saw decides.
UPDATE tickets SET sprint_id = NULL WHERE status = 'backlog' AND sprint_id IS NOT NULL;
INSERT INTO sprints (project_id, number, name, goal, start_date, end_date, capacity)
SELECT p.id, n, 'Sprint ' || n, '', '', '', 0
FROM projects p, LATERAL (SELECT coalesce(max(number), 0) + 1 AS n FROM sprints WHERE project_id = p.id) next
WHERE EXISTS (SELECT FROM tickets WHERE project_id = p.id AND status = 'sprint_backlog' AND sprint_id IS NULL)
    AND NOT EXISTS (SELECT FROM sprints WHERE project_id = p.id AND status <> 'closed');
UPDATE tickets t SET sprint_id = (
    SELECT id FROM sprints WHERE project_id = t.project_id AND status <> 'closed' ORDER BY status <> 'active', number LIMIT 1)
WHERE status = 'sprint_backlog' AND sprint_id IS NULL;
ALTER TABLE tickets ADD CONSTRAINT tickets_backlog
    CHECK (status NOT IN ('backlog', 'sprint_backlog') OR (status = 'backlog') = (sprint_id IS NULL));
CREATE INDEX tickets_unplanned ON tickets (project_id, position) WHERE sprint_id IS NULL AND closed_at IS NULL;

-- Colour codes would hide the words that are looked for below.
UPDATE ledger SET content = regexp_replace(content, '\e\[[0-9;:?]*[A-Za-z]', '', 'g') WHERE type = 'TESTED' AND content ~ '\e';

-- A stored test gets a result only where that is plain, and before any of its output is dropped: a failure from a line that
-- a runner's verdict or totals begin, and a pass from such a line with no word of doubt anywhere.
UPDATE ledger l SET result = (
    SELECT CASE
        WHEN rest ~ '(?n)^( *(--- )?FAIL(ED)?\y|not ok\y|panic: )'
            OR rest ~* '(?n)^[ =]*(Tests?:? +)?(\d+ \w+, )*[1-9]\d* (tests? )?(failed|failing|errors?|errored)($|[,.]| in \d)'
            THEN 'failed'
        WHEN rest ~* '(?n)^ok[ \t]+[^\d\s]|^[ =]*(Tests?:? +|ok, )?(all|[1-9]\d*|[1-9]\d*/\d+) (tests? )?pass(ed|ing)\y'
            AND rest !~* 'fail|error|crash|timed out|exit|\y(not?|none|of|should|will|must|to)\y|n''t|[✗✘✖❌]'
            AND NOT EXISTS (SELECT FROM regexp_matches(rest, '(\d+) ?/ ?(\d+)', 'g') counts WHERE counts[1] <> counts[2])
            THEN 'passed'
        ELSE 'not_stated' END
    FROM regexp_replace(l.content, '\y(fail(ed|ures?)?|errors?)([:=] *0\y| 0$)|\y(0|no) (fail\w*|errors?)\y', '', 'gin') rest)
WHERE type = 'TESTED';

-- Hides the values of environment variables, the passwords of addresses, and options and fields that are named as secrets.
-- +goose StatementBegin
CREATE FUNCTION hide_values(content text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    no_tally text := '(?!(?:PASS=\d{1,3}|(?:PASSED|FAIL(?:ED|URES)?|SKIP(?:PED)?|ERRORS?|TOTAL|TESTS)=\d+)[,;]?(?:\s|$))';
    secret text := '(?:password|passwd|passphrase|pwd|secret|token|credentials?|authorization|(?:api|access|secret|private)[_-]?key)';
    its_value text := '(?:"(?:[^"\\\n]|\\.)*"|''[^''\n]*''|(?:Bearer |Basic )?[^\s:=-]\S*)';
BEGIN
    content := regexp_replace(content,
        '^([ \t]*(?:export |declare -x )?' || no_tally || '[A-Z_][A-Z0-9_]*=)(?!.* (?:test|pytest|vitest|jest)\y).+', '\1…', 'gn');
    content := regexp_replace(content, '\y' || no_tally || '([A-Z_][A-Z0-9_]+=)("[^"\n]*"|''[^''\n]*''|\S+)', '\1…', 'g');
    content := regexp_replace(content, '(://[^\s/:@]*:)[^\s/@]+@', '\1…@', 'g');
    content := regexp_replace(content, '((?:^|\s)--?(?:[\w.-]*' || secret || '|pass|key|auth)(?:=| +))' || its_value, '\1…', 'gi');
    RETURN regexp_replace(content, '(' || secret || '["'']? *[:=] *)' || its_value, '\1…', 'gi');
END
$$;
-- +goose StatementEnd

-- A tool's result is known by its time, which is its handoff's. It loses its output if any of its commands prints or writes a file or the
-- environment. What an agent wrote itself does so only if its first line is plainly such a command, since the rest may be prose.
-- A tool's command is its first line, and the next after any that cannot be its last: a cd, or a line that is continued.
WITH entries AS (
    SELECT project_id, position, type, content, split_part(content, E'\n', 1) AS heading,
        substring(content FROM '^(?:(?:(?:Failed: )?cd [^\n;&|]+|[^\n]*(?:\\|&&|\|))\n)*[^\n]*') AS command,
        EXISTS (SELECT FROM handoffs h WHERE h.ticket_id = l.ticket_id AND h.created_at = l.created_at) AS from_tool
    FROM ledger l WHERE type IN ('TESTED', 'PROGRESS', 'FOUND', 'CHANGED')
), patterns (printer) AS (
    VALUES ('(sudo +)?(\S*/)?(cat|bat|tac|less|more|nl|sed|awk|cut|sort|jq|yq|[ef]?grep|rg|diff|strings|xxd|od|base64|echo|printf|env|printenv|set|'
        || 'export|declare|source|(head|tail)(?!( +-n)? *-?\d* *($|[\n;&|)]))|git +(diff|show|grep|blame|log|config))(?=$|[\s;&|)<])')
), judged AS (
    SELECT entries.*, CASE
        WHEN from_tool THEN command ~ ('(^|^Failed: |[;&|(`\n]|-c ["''])\s*' || printer) OR heading ~ '<|\.env\y|/environ\y'
        ELSE content <> heading AND (
            heading ~ ('(^|^\$ |^Failed: |[;&(] *)' || printer) AND heading ~ '&&|\|\||\.env\y|[;|] *\w+ +test\y'
            OR heading ~ '^(\$ |Failed: )?(env|printenv( \w+)?)( *\|.*)?$')
        END AS printed
    FROM entries, patterns
), cleaned AS (
    SELECT project_id, position, CASE
        WHEN printed THEN hide_values(regexp_replace(heading, '\y(echo|printf) [^;&|>]*', '\1 … ', 'g'))
            || CASE WHEN content <> heading THEN E'\n(Output not kept.)' ELSE '' END
        WHEN from_tool OR type = 'TESTED' THEN hide_values(content)
        ELSE content END AS content
    FROM judged
)
UPDATE ledger l SET content = c.content, folded = lower(concat_ws(' ', ticket_key, author, c.content, file_ref, rationale))
FROM cleaned c WHERE (c.project_id, c.position) = (l.project_id, l.position) AND c.content <> l.content;

UPDATE handoffs SET report = jsonb_set(report, '{testResults}', to_jsonb(hide_values(report ->> 'testResults')))
WHERE report ->> 'testResults' <> hide_values(report ->> 'testResults');

DROP FUNCTION hide_values;
