package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// AddAccount records a new account under its handle, unless that name is taken.
func AddAccount(ctx context.Context, tx pgx.Tx, account, handle string) error {
	err := postgres.Exec(ctx, tx, "add an account", `INSERT INTO accounts (id) VALUES (@account)`, postgres.Args{"account": account})
	if err != nil {
		return err
	}
	err = setFirstHandle(ctx, tx, account, handle)
	if wire.ErrHandleTaken.Is(err) {
		return api.AsError(err).At("login")
	}
	return err
}

// setFirstHandle also creates what needs a handle: the owner in person, and #all.
func setFirstHandle(ctx context.Context, tx pgx.Tx, account, handle string) error {
	if err := setHandle(ctx, tx, account, handle); err != nil {
		return err
	}
	owner := Participant{ID: secret.NewID(participantPrefix), Account: account, Kind: wire.Human, Path: handle}
	if err := insertParticipant(ctx, tx, owner, wire.RegisterRequest{Name: handle}); err != nil {
		return err
	}
	_, err := insertChannel(ctx, tx, owner, wire.CreateRequest{Name: wire.AllChannel, Kind: wire.PrivateChannel, Mode: wire.Open})
	return err
}

// setHandle renames all that carries the account's handle.
func setHandle(ctx context.Context, tx pgx.Tx, account, handle string) error {
	if err := claimName(ctx, tx, account, "handle", handle); err != nil {
		return err
	}
	err := postgres.Exec(ctx, tx, "rename what carries a handle", `
		WITH participants_renamed AS (
			UPDATE participants SET
				path = CASE kind WHEN 'human' THEN @handle ELSE @handle || '/' || name END,
				name = CASE kind WHEN 'human' THEN @handle ELSE name END
			WHERE account_id = @account
		), channels_renamed AS (
			UPDATE channels SET mark = @handle || '/#' || name WHERE owner_id = @account AND kind = 'private'
		)
		UPDATE accounts SET handle = @handle WHERE id = @account`,
		postgres.Args{"account": account, "handle": handle})
	if err != nil {
		return err
	}
	return releaseNames(ctx, tx, account)
}

var errNoHandle = wire.ErrHandleRequired.New("This account has no handle yet. Ask its owner for one, whether to stay unlisted, " +
	"and whether to join public channels. Then call account_set with their answers.")

// findOwner returns the account's owner in person, who exists once the account has a handle.
func findOwner(ctx context.Context, db postgres.DB, account string) (Participant, error) {
	owner, err := postgres.Row[Participant](ctx, db, "find an account's owner", `
		SELECT * FROM participant_facts WHERE account = @account AND kind = 'human'`,
		postgres.Args{"account": account})
	return owner, postgres.IfMissing(err, errNoHandle)
}

// ReadAccount returns an account's handle and choices.
func ReadAccount(ctx context.Context, db postgres.DB, account string) (wire.Account, error) {
	return postgres.Row[wire.Account](ctx, db, "read an account", `
		SELECT * FROM account_details WHERE id = @account`,
		postgres.Args{"account": account})
}
