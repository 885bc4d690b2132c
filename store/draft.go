package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/postgres"
)

// Draft is one field of a brief as someone left it, typed over version Base.
type Draft struct {
	Field, Text string
	Base        int
}

// Drafts lists an account's drafts of a project's brief.
func (s *Store) Drafts(ctx context.Context, account, project string) ([]Draft, error) {
	return postgres.Collect(ctx, s.db, func(d *Draft) []any { return []any{&d.Field, &d.Text, &d.Base} },
		`SELECT field, text, base FROM drafts WHERE account_id = $1 AND project_id = $2`, account, project)
}

// KeepDrafts forgets the drafts of some fields and stores others, all or nothing.
func (s *Store) KeepDrafts(ctx context.Context, account, project string, forget []string, keep []Draft) error {
	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM drafts WHERE account_id = $1 AND project_id = $2 AND field = ANY ($3)`, account, project, forget)
	for _, d := range keep {
		batch.Queue(`INSERT INTO drafts VALUES ($1, $2, $3, $4, $5) ON CONFLICT (account_id, project_id, field) DO UPDATE SET text = $4, base = $5`,
			account, project, d.Field, d.Text, d.Base)
	}
	return postgres.Retry(func() error { return s.db.SendBatch(ctx, batch).Close() })
}
