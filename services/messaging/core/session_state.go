package core

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// SessionState returns what an account's reported session is doing, and whether its machine can wake it. One that is gone has ended.
func SessionState(ctx context.Context, db postgres.DB, account, id string) (state wire.SessionState, wakeable bool, err error) {
	type status struct {
		State    wire.SessionState
		Wakeable bool
	}
	found, err := postgres.Row[status](ctx, db, "read a session's state", `
		SELECT state, reported_wakeable AS wakeable FROM session_status(@id)
		WHERE (SELECT account_id FROM participants WHERE id = @id) = @account`,
		postgres.Args{"account": account, "id": id})
	if postgres.Missing(err) {
		return wire.Closed, false, nil
	}
	if err != nil {
		return "", false, err
	}
	return found.State, found.Wakeable, nil
}
