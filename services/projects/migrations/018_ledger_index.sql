-- +goose Up

-- An entry is found as a ticket is. It never moves, so its runs need no table of their own.
CREATE INDEX ledger_by_runs ON ledger USING gin ((index_entries(folded, project_id) COLLATE "C")) WITH (gin_pending_list_limit = 128);
