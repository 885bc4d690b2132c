package store

import (
	"context"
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
	return postgres.Rows[Draft](ctx, db, "read the drafts", `
		SELECT field, text, base, editor FROM drafts WHERE account_id = @account AND project_id = @project`,
		postgres.Args{"account": account, "project": project})
}

// ChangeDrafts replaces those drafts with what change makes of them, one change at a time.
func (s *Store) ChangeDrafts(ctx context.Context, account, project string, change func([]Draft) ([]Draft, error)) error {
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		err := postgres.Exec(ctx, tx, "lock the drafts", `SELECT pg_advisory_xact_lock(hashtext(@account), hashtext(@project))`,
			postgres.Args{"account": account, "project": project})
		if err != nil {
			return err
		}
		before, err := readDrafts(ctx, tx, account, project)
		if err != nil {
			return err
		}
		after, err := change(slices.Clone(before))
		if err != nil {
			return err
		}
		return replaceDrafts(ctx, tx, account, project, before, after)
	})
}

// replaceDrafts writes only the drafts that differ.
func replaceDrafts(ctx context.Context, tx pgx.Tx, account, project string, before, after []Draft) error {
	batch := &pgx.Batch{}
	for _, draft := range before {
		if slices.Contains(after, draft) {
			continue
		}
		batch.Queue(`DELETE FROM drafts WHERE account_id = @account AND project_id = @project AND field = @field`,
			postgres.Args{"account": account, "project": project, "field": draft.Field})
	}
	for _, draft := range after {
		if slices.Contains(before, draft) {
			continue
		}
		batch.Queue(`
			INSERT INTO drafts (account_id, project_id, field, text, base, editor)
			VALUES (@account, @project, @field, @text, @base, @editor)`,
			postgres.Args{
				"account": account, "project": project,
				"field": draft.Field, "text": draft.Text, "base": draft.Base, "editor": draft.Editor,
			})
	}
	return postgres.Send(ctx, tx, "save the drafts", batch)
}
