package identity

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (s *Service) previewDeletion(ctx context.Context, c caller, _ api.None) (wire.Deletion, error) {
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.Deletion, error) { return s.weighDeletion(ctx, tx, c.Account) })
}

func (s *Service) weighDeletion(ctx context.Context, tx pgx.Tx, id string) (wire.Deletion, error) {
	out, err := s.services.PreviewDeletion(ctx, tx, id)
	if err != nil {
		return wire.Deletion{}, err
	}
	account, err := readAccount(ctx, tx, id)
	if err != nil {
		return wire.Deletion{}, err
	}
	out.Handle, out.HasPassword = account.Login, account.HasPassword
	out.LastAdministrator, err = isLastAdministrator(ctx, tx, id)
	return out, err
}

func (s *Service) deleteAccount(ctx context.Context, c caller, in wire.DeleteRequest) (api.None, error) {
	account, err := readAccount(ctx, s.db, c.Account)
	if err != nil {
		return api.None{}, err
	}
	if check.Handle("handle", &in.Handle) != nil || in.Handle != account.Login {
		return api.None{}, api.Invalid("handle", "Type %s to say that this is the account to delete.", account.Login)
	}
	if err := s.mustBeThePerson(ctx, c, account, in.Current); err != nil {
		return api.None{}, err
	}
	return api.None{}, postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		if err := lockAdministrators(ctx, tx); err != nil {
			return err
		}
		last, err := isLastAdministrator(ctx, tx, account.ID)
		if err != nil {
			return err
		}
		if last {
			return api.Errorf(http.StatusConflict, "You are the only administrator of this server. Name another first.")
		}
		return s.deleteIn(ctx, tx, account.Account)
	})
}

// mustBeThePerson wants more than a browser that was left signed in: the password, or with none a recent sign-in.
func (s *Service) mustBeThePerson(ctx context.Context, c caller, account accountWithHash, password string) error {
	if !account.HasPassword {
		return MustBeRecent(ctx, s.db, c.Grant)
	}
	by := signedInGuesser(account.Login)
	if err := s.countAttempt(ctx, by); err != nil {
		return err
	}
	if !passwordMatches(account.PasswordHash, password) {
		return errNotCurrent
	}
	return clearAttempts(ctx, s.db, by)
}

// Delete deletes an account in every service, or in none. Each of its credentials fails from its next call.
func (s *Accounts) Delete(ctx context.Context, account Account) error {
	return postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return s.deleteIn(ctx, tx, account) })
}

func (s *Accounts) deleteIn(ctx context.Context, tx pgx.Tx, account Account) error {
	args := postgres.Args{"account": account.ID}
	found, err := postgres.Affected(ctx, tx, "lock an account to delete", `SELECT FROM accounts WHERE id = @account FOR UPDATE`, args)
	if err != nil {
		return err
	}
	if found == 0 {
		// The same form, sent twice at once, got there first.
		return nil
	}
	if err := s.services.DeleteAccount(ctx, tx, account.ID); err != nil {
		return err
	}
	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM grants WHERE account_id = @account`, args)
	batch.Queue(`DELETE FROM browsers WHERE account_id = @account`, args)
	batch.Queue(`DELETE FROM links WHERE account_id = @account`, args)
	batch.Queue(`DELETE FROM revoked WHERE account_id = @account`, args)
	batch.Queue(`DELETE FROM accounts WHERE id = @account`, args)
	if err := postgres.Send(ctx, tx, "delete an account", batch); err != nil {
		return err
	}
	if err := announceRevocation(ctx, tx, account.ID); err != nil {
		return err
	}
	return TellAdministrators(ctx, tx)
}
