package messaging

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
	err := tx.QueryRow(ctx, `
		INSERT INTO names (name, account_id) SELECT $1, $2
		WHERE NOT EXISTS (SELECT FROM channels WHERE id = $1) AND NOT EXISTS (SELECT FROM participants WHERE id = $1)
		ON CONFLICT (name) DO UPDATE SET account_id = $2, released_at = NULL
		WHERE names.account_id = $2 OR names.released_at < now() - interval '30 days' RETURNING name`, strings.ToLower(name), account).Scan(nil)
	return postgres.IfMissing(err, wire.ErrHandleTaken.New("Another account holds the name %s, or gave it up lately. Choose another.", name).At(field))
}

// releaseNames gives up the names that an account no longer uses.
func releaseNames(ctx context.Context, tx pgx.Tx, account string) error {
	_, err := tx.Exec(ctx, `
		UPDATE names n SET released_at = now() WHERE account_id = $1 AND released_at IS NULL
			AND NOT EXISTS (SELECT FROM accounts WHERE id = $1 AND handle = n.name)
			AND NOT EXISTS (SELECT FROM participants WHERE lower(name) = n.name AND global AND ended_at IS NULL)`, account)
	return err
}

// nameTaken words a clash with another of the account's own participants.
func nameTaken(err error, name string) error {
	if postgres.Violates(err, "participants_path") {
		return wire.ErrHandleTaken.New("The name %s is taken by another of your agents or sessions. Choose another.", name).At("name")
	}
	return err
}
