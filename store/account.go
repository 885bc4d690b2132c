package store

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// DeleteAccount deletes all that the dashboard keeps for an account, and closes its browsers' streams.
func DeleteAccount(ctx context.Context, db postgres.DB, account string) error {
	return postgres.Exec(ctx, db, "delete an account's rows", `
		WITH preferences_gone AS (DELETE FROM preferences WHERE account_id = @account),
			sessions_gone AS (DELETE FROM sessions WHERE login_id IN (SELECT id FROM logins WHERE account_id = @account)),
			drafts_gone AS (DELETE FROM drafts WHERE account_id = @account),
			uploads_gone AS (DELETE FROM uploads WHERE account_id = @account),
			decisions_gone AS (DELETE FROM decisions WHERE account_id = @account),
			briefs_gone AS (DELETE FROM seen_briefs WHERE account_id = @account),
			rotations_gone AS (DELETE FROM rotations WHERE account_id = @account)
		DELETE FROM logins WHERE account_id = @account RETURNING announce(@topic || id, @event, '')`,
		postgres.Args{"account": account, "topic": LoginTopic(""), "event": api.EventSync})
}

// DeleteAccount is for a dashboard with a database of its own, which the identity service's transaction does not reach.
func (s *Store) DeleteAccount(ctx context.Context, account string) error {
	return DeleteAccount(ctx, s.db, account)
}
