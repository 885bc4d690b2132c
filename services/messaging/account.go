package messaging

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Enrol records a new account under its handle, unless that name is taken.
func Enrol(ctx context.Context, tx pgx.Tx, account, handle string) error {
	if _, err := tx.Exec(ctx, `INSERT INTO accounts (id) VALUES ($1)`, account); err != nil {
		return fmt.Errorf("enrol an account: %w", err)
	}
	err := setHandle(ctx, tx, account, "", handle)
	if wire.ErrHandleTaken.Is(err) {
		return api.AsError(err).At("login")
	}
	return err
}

// setHandle renames all that carries the account's handle. A first handle also brings the owner in person, and #all.
func setHandle(ctx context.Context, tx pgx.Tx, account, old, handle string) error {
	if err := claimName(ctx, tx, account, "handle", handle); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		WITH renamed AS (
			UPDATE participants SET path = CASE kind WHEN 'human' THEN $2 ELSE $2 || '/' || name END, name = CASE kind WHEN 'human' THEN $2 ELSE name END
			WHERE account_id = $1
		), remarked AS (
			UPDATE channels SET mark = $2 || '/#' || name WHERE owner_id = $1 AND kind = 'private'
		)
		UPDATE accounts SET handle = $2 WHERE id = $1`, account, handle)
	if err != nil {
		return fmt.Errorf("rename what carries a handle: %w", err)
	}
	if err := releaseNames(ctx, tx, account); err != nil || old != "" {
		return err
	}
	owner := party{id: secret.NewID(participantPrefix), account: account, path: handle}
	if _, err := tx.Exec(ctx, `INSERT INTO participants (id, account_id, kind, name, path) VALUES ($1, $2, 'human', $3, $3)`, owner.id, account, handle); err != nil {
		return err
	}
	_, err = insertChannel(ctx, tx, owner, wire.CreateRequest{Name: wire.AllChannel, Kind: wire.PrivateChannel, Mode: wire.Open})
	return err
}

// owner returns the account's owner in person, who exists once the account has a handle.
func (s *Service) owner(ctx context.Context, c caller) (p party, err error) {
	err = s.db.QueryRow(ctx, `SELECT `+partyColumns+` FROM participants p WHERE account_id = $1 AND kind = 'human'`, c.Account).
		Scan(p.targets()...)
	err = postgres.IfMissing(err, wire.ErrHandleRequired.New(
		"This account has no handle yet. Ask its owner for one, whether to stay unlisted, and whether to join public channels. Then call account_set with their answers."))
	return p, err
}

const accountColumns = `id, coalesce(handle, ''), unlisted, public, coalesce((SELECT handle FROM participants WHERE account_id = accounts.id AND answers), '')`

func accountTargets(a *wire.Account) []any {
	return []any{&a.ID, &a.Handle, &a.Unlisted, &a.Public, &a.AnsweredBy}
}

func readAccount(ctx context.Context, db postgres.DB, id string, a *wire.Account) error {
	return db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts WHERE id = $1`, id).Scan(accountTargets(a)...)
}

func (s *Service) account(ctx context.Context, c caller) (a wire.Account, err error) {
	err = readAccount(ctx, s.db, c.Account, &a)
	return a, err
}
