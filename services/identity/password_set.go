package identity

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

var errNotCurrent = api.Invalid("current", "That is not your current password.")

func (s *Service) passwordSet(ctx context.Context, c caller, in wire.PasswordRequest) (out api.Effect, err error) {
	var account Account
	var present string
	err = s.db.QueryRow(ctx, `SELECT `+accountColumns+`, password_hash FROM accounts a WHERE id = $1`, c.Account).
		Scan(append(account.targets(), &present)...)
	if err != nil {
		return out, fmt.Errorf("read the account: %w", err)
	}
	if account.Company && !account.HasPassword {
		return out, api.Invalid("current", "You sign in through your company, so you have no password here. Change it there.")
	}
	if err := s.countAttempt(ctx, account.Login); err != nil {
		return out, err
	}
	if !passwordMatches(present, in.Current) {
		// A form that is sent twice finds its new password in place.
		if !passwordMatches(present, in.Password) {
			return out, errNotCurrent
		}
		return api.Effect{Unchanged: true}, s.forgiveAttempts(ctx, account.Login)
	}
	if err := s.forgiveAttempts(ctx, account.Login); err != nil {
		return out, err
	}
	hash, err := hashPassword(in.Password)
	if err != nil {
		return out, err
	}
	var locked string
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT password_hash FROM accounts WHERE id = $1 FOR NO KEY UPDATE`, c.Account).Scan(&locked)
		if err != nil || locked != present {
			return err
		}
		return s.setPassword(ctx, tx, c.Actor(), "Changed the password", hash, c.Grant)
	})
	switch {
	case err != nil || locked == present:
		return out, err
	case passwordMatches(locked, in.Password):
		return api.Effect{Unchanged: true}, nil
	}
	return out, errNotCurrent
}

// setPassword signs out every browser and app but one grant's. Personal tokens and agents' keys were never the password's, and stay.
func (s *Accounts) setPassword(ctx context.Context, tx pgx.Tx, by audit.Actor, action, hash, spared string) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE accounts SET password_hash = $2, earlier_login = NULL WHERE id = $1`, by.Account, hash)
	batch.Queue(`DELETE FROM attempts WHERE login = $1`, by.Who)
	batch.Queue(`DELETE FROM links WHERE account_id = $1 AND spent_by IS NOT NULL`, by.Account)
	batch.Queue(`DELETE FROM browsers b WHERE account_id = $1 AND NOT EXISTS (SELECT FROM grants WHERE id = $2 AND browser_id = b.id)`,
		by.Account, spared)
	var apps []string
	postgres.OldQueue(batch, postgres.Column[string], func(id string) { apps = append(apps, id) },
		`SELECT id FROM grants WHERE account_id = $1 AND NOT is_owner`, by.Account)
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("set a password: %w", err)
	}
	if err := audit.Record(ctx, tx, by, audit.Act{Action: action, Object: by.Who}); err != nil {
		return fmt.Errorf("log a new password: %w", err)
	}
	if err := s.endGrants(ctx, tx, ending{by: by, action: "Disconnected an app, with the old password"}, apps...); err != nil {
		return err
	}
	return announceRevocation(ctx, tx, by.Account)
}
