package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Draft is one field of a brief as someone left it, typed over version Base.
type Draft struct {
	Field, Text string
	Base        int
	// Editor is the id of the opened form that wrote it.
	Editor string
}

// Drafts lists an account's drafts of a project's brief.
func (s *Store) Drafts(ctx context.Context, account, project string) ([]Draft, error) {
	return readDrafts(ctx, s.db, account, project)
}

func readDrafts(ctx context.Context, db postgres.DB, account, project string) ([]Draft, error) {
	return postgres.Collect(ctx, db, func(d *Draft) []any { return []any{&d.Field, &d.Text, &d.Base, &d.Editor} },
		`SELECT field, text, base, editor FROM drafts WHERE account_id = $1 AND project_id = $2`, account, project)
}

// ChangeDrafts replaces those drafts with what change makes of them, one change at a time.
func (s *Store) ChangeDrafts(ctx context.Context, account, project string, change func([]Draft) ([]Draft, error)) error {
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))`, account, project); err != nil {
			return fmt.Errorf("lock the drafts: %w", err)
		}
		before, err := readDrafts(ctx, tx, account, project)
		if err != nil {
			return fmt.Errorf("read the drafts: %w", err)
		}
		after, err := change(slices.Clone(before))
		if err != nil {
			return err
		}
		batch := &pgx.Batch{}
		for _, d := range before {
			if !slices.Contains(after, d) {
				batch.Queue(`DELETE FROM drafts WHERE account_id = $1 AND project_id = $2 AND field = $3`, account, project, d.Field)
			}
		}
		for _, d := range after {
			if !slices.Contains(before, d) {
				batch.Queue(`INSERT INTO drafts (account_id, project_id, field, text, base, editor) VALUES ($1, $2, $3, $4, $5, $6)`,
					account, project, d.Field, d.Text, d.Base, d.Editor)
			}
		}
		return tx.SendBatch(ctx, batch).Close()
	})
}
