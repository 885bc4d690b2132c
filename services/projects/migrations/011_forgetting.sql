-- +goose Up

-- A project that went with its last person. It has no members, and its rows are deleted in batches.
ALTER TABLE projects ADD deleted boolean NOT NULL DEFAULT false;
CREATE INDEX projects_deleted ON projects (id) WHERE deleted;

-- Whether a lead has erased the entry's text. Its content then says who did.
ALTER TABLE ledger ADD erased boolean NOT NULL DEFAULT false;
CREATE INDEX ledger_by_id ON ledger (id);

-- +goose StatementBegin
DROP FUNCTION matching_entries;
CREATE FUNCTION matching_entries(project uuid, words text[] DEFAULT '{}', only_type text DEFAULT '') RETURNS TABLE (
    id uuid, "position" bigint, type text, content text, result text, author text, ticket_id uuid, ticket_key text,
    file_ref text, rationale text, severity text, created_at timestamptz, session text, session_owner text, erased boolean
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT l.id, l.position, l.type, l.content, l.result, l.author, l.ticket_id, l.ticket_key,
        l.file_ref, l.rationale, l.severity, l.created_at, l.session_id, l.session_owner, l.erased
    FROM ledger l WHERE l.project_id = project AND coalesce(only_type IN ('', l.type) AND has_words(l.folded, words), false);
END;
-- +goose StatementEnd
