package core

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// claimName takes a handle or a global name, unless another account holds it or gave it up in the last 30 days.
// An id is nobody's name, or what is sent to it could go astray.
func claimName(ctx context.Context, tx pgx.Tx, account, field, name string) error {
	claimed, err := postgres.Affected(ctx, tx, "claim a name", `
		INSERT INTO names (name, account_id) SELECT @name, @account
		WHERE NOT EXISTS (SELECT FROM channels WHERE id = @name) AND NOT EXISTS (SELECT FROM participants WHERE id = @name)
		ON CONFLICT (name) DO UPDATE SET account_id = @account, released_at = NULL
		WHERE names.account_id = @account OR names.released_at < now() - interval '30 days'`,
		postgres.Args{"name": strings.ToLower(name), "account": account})
	if err != nil {
		return err
	}
	if claimed == 0 {
		return wire.ErrHandleTaken.New("Another account holds the name %s, or gave it up lately. Choose another.", name).At(field)
	}
	return nil
}

// releaseNames gives up the names that an account no longer uses.
func releaseNames(ctx context.Context, tx pgx.Tx, account string) error {
	return postgres.Exec(ctx, tx, "release unused names", `
		UPDATE names n SET released_at = now() WHERE account_id = @account AND released_at IS NULL
			AND NOT EXISTS (SELECT FROM accounts WHERE id = @account AND handle = n.name)
			AND NOT EXISTS (SELECT FROM participants WHERE lower(name) = n.name AND global AND ended_at IS NULL)`,
		postgres.Args{"account": account})
}

// ifNameTaken words a clash with another of the account's own participants, and leaves any other error as it is.
func ifNameTaken(err error, name string) error {
	if postgres.Violates(err, "participants_path") {
		return wire.ErrHandleTaken.New("The name %s is taken by another of your agents or sessions. Choose another.", name).At("name")
	}
	return err
}
