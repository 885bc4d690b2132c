package audit

import (
	"context"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// DeleteSome deletes at most so many of a deleted account's entries, of any service, and counts them.
func DeleteSome(ctx context.Context, db postgres.DB, account string, limit int) (int, error) {
	args := postgres.Args{"account": account}
	deleted, err := postgres.DeleteSome(ctx, db, "audit_log",
		`account_id = @account AND service = ANY (ARRAY(SELECT service FROM audit_totals WHERE account_id = @account))`, args, limit)
	if err != nil {
		return 0, err
	}
	if deleted == limit {
		return deleted, nil
	}
	return deleted, postgres.Exec(ctx, db, "delete an account's audit totals", `DELETE FROM audit_totals WHERE account_id = @account`, args)
}
