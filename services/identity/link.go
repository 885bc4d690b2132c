package identity

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const linkPath = "/welcome/"

// LinkLife is how long a one-time link works.
const LinkLife = 24 * time.Hour

// Purpose is what a one-time link does.
type Purpose string

const (
	// firstRun creates the first account.
	firstRun Purpose = "first_run"
	// ChoosePassword sets an account's password, and signs its owner in.
	ChoosePassword Purpose = "password"
	// SignIn only signs in.
	SignIn Purpose = "sign_in"
)

var errDeadLink = api.Errorf(http.StatusGone, "This link has been used or has expired. Whoever runs this Meshdeck can make a new one with `meshdeck account link`.")

// link is a one-time link that still works.
type link struct {
	purpose Purpose
	account Account
}

// Link returns the path of a new one-time link for an account. Its earlier ones for that purpose stop working.
func (s *Accounts) Link(ctx context.Context, account Account, purpose Purpose) (string, error) {
	token, hash := secret.Link.New()
	_, err := s.db.Exec(ctx, `
		WITH earlier AS (DELETE FROM links WHERE account_id = $3 AND purpose = $2)
		INSERT INTO links (hash, purpose, account_id, expires_at) VALUES ($1, $2, $3, now() + $4)`, hash, purpose, account.ID, LinkLife)
	return linkPath + token, err
}

// FirstRunLink returns the path of a link that creates the first account, or "" once there is one.
func (s *Accounts) FirstRunLink(ctx context.Context) (string, error) {
	token, hash := secret.Link.New()
	made, err := s.db.Exec(ctx, `
		INSERT INTO links (hash, purpose, expires_at) SELECT $1, $2, now() + $3 WHERE NOT EXISTS (SELECT FROM accounts)`, hash, firstRun, LinkLife)
	if err != nil || made.RowsAffected() == 0 {
		return "", err
	}
	return linkPath + token, nil
}

func findLink(ctx context.Context, db postgres.DB, token string) (l link, err error) {
	var account *string
	err = db.QueryRow(ctx, `
		SELECT purpose, account_id FROM links
		WHERE hash = $1 AND expires_at > now() AND (account_id IS NOT NULL OR NOT EXISTS (SELECT FROM accounts))`, secret.Hash(token)).Scan(&l.purpose, &account)
	if err != nil || account == nil {
		return l, postgres.IfMissing(err, errDeadLink)
	}
	err = db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts a WHERE id = $1`, account).Scan(l.account.targets()...)
	if l.account.Suspended {
		err = errSuspended
	}
	return l, err
}

// spendLink does what a link is for, once. A refusal leaves the link unspent.
func (s *Accounts) spendLink(ctx context.Context, token, login, passwordHash string) (account Account, err error) {
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		// One link is spent at a time, or two first-run links could each make a first account.
		if _, err := tx.Exec(ctx, `LOCK TABLE links IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		l, err := findLink(ctx, tx, token)
		if account = l.account; err == nil && l.purpose == firstRun {
			account, err = insertAccount(ctx, tx, login)
		}
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM links WHERE hash = $1`, secret.Hash(token)); err != nil || l.purpose == SignIn {
			return err
		}
		return setPassword(ctx, tx, account.ID, passwordHash, "")
	})
	if err != nil {
		return account, err
	}
	return account, s.services.Enrol(ctx, account.ID, account.Login)
}

// setPassword signs out every browser and app but one grant's. Personal tokens and agents' keys were never the password's, and stay.
func setPassword(ctx context.Context, tx pgx.Tx, account, hash, spared string) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE accounts SET password_hash = $2 WHERE id = $1`, account, hash)
	batch.Queue(`DELETE FROM browsers b WHERE account_id = $1 AND NOT EXISTS (SELECT FROM grants WHERE id = $2 AND browser_id = b.id)`, account, spared)
	batch.Queue(`DELETE FROM grants WHERE account_id = $1 AND client_id <> $2 AND id <> $3`, account, personalClient, spared)
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	return announceRevocation(ctx, tx, account)
}
