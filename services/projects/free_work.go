package projects

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// freeWork takes their files and unfinished tickets from agents that can no longer work.
// A ticket in review stays there. Any other returns to its backlog, where the next agent looks for work.
func freeWork(ctx context.Context, db postgres.DB, agents []string) error {
	_, err := db.Exec(ctx, `
		WITH released AS (DELETE FROM claims WHERE agent_id = ANY ($1::uuid[])),
		withdrawn AS (DELETE FROM notes WHERE agent_id = ANY ($1::uuid[]) AND ticket_key <> ''),
		kept AS (
			UPDATE tickets SET assignee_id = NULL, claimed_files = '{}'
			WHERE assignee_id = ANY ($1::uuid[]) AND status IN ('backlog', 'sprint_backlog', 'in_review')),
		returned AS (
			UPDATE tickets t SET assignee_id = NULL, claimed_files = '{}', acknowledged = false, updated_at = now(),
				status = CASE WHEN sprint_id IS NULL THEN 'backlog' ELSE 'sprint_backlog' END
			FROM agents a
			WHERE a.id = ANY ($1::uuid[]) AND t.assignee_id = a.id
				AND status NOT IN ('backlog', 'sprint_backlog', 'in_review', 'done', 'cancelled')
			RETURNING t.project_id, t.id, t.key,
				'Moved to ' || replace(status, '_', ' ') || ', as ' || a.name || ' can no longer work on it' AS remark)
		INSERT INTO ledger (project_id, ticket_id, ticket_key, author, type, content, file_ref, rationale, severity, folded)
		SELECT project_id, id, key, 'Meshdeck', 'STATUS', remark, '', '', '', lower(concat_ws(' ', key, 'Meshdeck', remark) COLLATE "C")
		FROM returned`, agents)
	if err != nil {
		return fmt.Errorf("free the agents' tickets and files: %w", err)
	}
	return nil
}

// freeWorkOf is freeWork for all of a person's agents.
func (v *visit) freeWorkOf(ctx context.Context, account string) error {
	agents, err := postgres.Collect(ctx, v.db, postgres.Column[string],
		`SELECT id FROM agents WHERE project_id = $1 AND account_id = $2`, v.project.ID, account)
	if err != nil {
		return fmt.Errorf("list the person's agents: %w", err)
	}
	return freeWork(ctx, v.db, agents)
}
