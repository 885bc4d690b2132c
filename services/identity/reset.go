package identity

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Whoever holds a reset link can become the account, so its owner is shown who made it and where it was used.

// recordReset follows the making of a link to choose a password. MadeBy is "" for the command line.
// A newcomer's first link resets nothing.
func recordReset(ctx context.Context, tx pgx.Tx, account, madeBy string) error {
	return postgres.Exec(ctx, tx, "record a reset link", `
		WITH replaced AS (
			DELETE FROM resets WHERE account_id = @account AND used_at IS NULL
		)
		INSERT INTO resets (id, account_id, made_by)
		SELECT @id, id, @made_by FROM account_details WHERE id = @account AND (has_password OR has_passkey OR company OR @made_by <> '')`,
		postgres.Args{"id": secret.NewID("r_"), "account": account, "made_by": madeBy})
}

func recordResetUse(ctx context.Context, tx pgx.Tx, account, browser string) error {
	return postgres.Exec(ctx, tx, "record a reset link's use", `
		UPDATE resets SET used_at = now(), used_in = @browser WHERE account_id = @account AND used_at IS NULL`,
		postgres.Args{"account": account, "browser": browser})
}

// listResets returns an account's latest, newest first. Pushing a use out of them takes as many more uses.
func listResets(ctx context.Context, db postgres.DB, account string) ([]wire.Reset, error) {
	const shown = 5
	return postgres.Rows[wire.Reset](ctx, db, "list an account's reset links", `
		SELECT made_by, made_at, used_at, used_in,
			used_at IS NULL AND EXISTS (SELECT FROM open_links WHERE account_id = @account AND purpose = @purpose) AS open
		FROM resets WHERE account_id = @account ORDER BY made_at DESC LIMIT @shown`,
		postgres.Args{"account": account, "purpose": ChoosePassword, "shown": shown})
}

func (s *Service) cancelReset(ctx context.Context, c caller, _ api.None) (api.Effect, error) {
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (api.Effect, error) {
		ended, err := postgres.Affected(ctx, tx, "cancel a reset link", `
			DELETE FROM links WHERE account_id = @account AND purpose = @purpose AND spent_by IS NULL AND expires_at > now()`,
			postgres.Args{"account": c.Account, "purpose": ChoosePassword})
		if err != nil {
			return api.Effect{}, err
		}
		if ended == 0 {
			return api.Effect{Unchanged: true}, nil
		}
		audit.Note(ctx, "Cancelled a reset link", c.Login)
		return api.Effect{}, TellAdministrators(ctx, tx)
	})
}
