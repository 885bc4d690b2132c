-- +goose Up

-- The runs of two and of three characters in a folded text's words. Any text that holds a word has all of the word's runs.
CREATE FUNCTION runs_of(folded text) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(
        SELECT DISTINCT run COLLATE "C"
        FROM string_to_array(folded, NULL) letters, unnest(letters, letters[2:], letters[3:]) next (a, b, c), LATERAL (VALUES (a || b), (a || b || c)) runs (run)
        WHERE strpos(run, ' ') = 0)
$$;

-- What a ticket is found by: its runs, and its project's id as one more. The longest ticket has 100,000 runs, so past
-- a usual length it has only a mark, which makes it a candidate in every search of its project.
CREATE FUNCTION index_entries(folded text, project uuid) RETURNS text[] LANGUAGE sql IMMUTABLE SET search_path FROM CURRENT AS $$
    SELECT CASE WHEN length(folded) <= 4096 THEN runs_of(folded) || project::text ELSE ARRAY['long ' || project::text] END
$$;

-- They stand apart so that moving a ticket does not index it again.
CREATE TABLE ticket_runs (
    ticket_id uuid PRIMARY KEY REFERENCES tickets ON DELETE CASCADE,
    runs      text[] COLLATE "C" NOT NULL
);
INSERT INTO ticket_runs SELECT id, index_entries(folded, project_id) FROM tickets;
-- Every search reads the pending list whole, so it is kept short.
CREATE INDEX ticket_runs_index ON ticket_runs USING gin (runs) WITH (gin_pending_list_limit = 128);

-- +goose StatementBegin
CREATE FUNCTION index_ticket() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF NEW.folded IS DISTINCT FROM OLD.folded THEN
        INSERT INTO ticket_runs VALUES (NEW.id, index_entries(NEW.folded, NEW.project_id)) ON CONFLICT (ticket_id) DO UPDATE SET runs = excluded.runs;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER index_words AFTER INSERT OR UPDATE OF folded ON tickets FOR EACH ROW EXECUTE FUNCTION index_ticket();

-- A ledger's total, at a cost that does not grow with the ledger.
CREATE TABLE ledger_counts (
    project_id uuid NOT NULL,
    type       text NOT NULL,
    entries    bigint NOT NULL,
    PRIMARY KEY (project_id, type)
) WITH (fillfactor = 50);
INSERT INTO ledger_counts SELECT project_id, type, count(*) FROM ledger GROUP BY 1, 2;

-- +goose StatementBegin
CREATE FUNCTION count_entries() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO ledger_counts AS n SELECT project_id, type, count(*) FROM added GROUP BY 1, 2
    ON CONFLICT (project_id, type) DO UPDATE SET entries = n.entries + excluded.entries;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_added AFTER INSERT ON ledger REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_entries();

CREATE INDEX tickets_by_key ON tickets (key);
CREATE INDEX agents_by_project ON agents (project_id);
