package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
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

var errDeadLink = api.Errorf(http.StatusGone,
	"This link has been used or has expired. Whoever runs this Meshdeck can create a new one with `meshdeck account link`.")

// link is a one-time link that still works.
type link struct {
	token   string
	purpose Purpose
	account Account
	// spent says that the browser which is asking has just used it.
	spent bool
}

// Link returns the path of a new one-time link for an account. Its earlier ones for that purpose stop working.
func (s *Accounts) Link(ctx context.Context, account Account, purpose Purpose) (string, error) {
	token, hash := secret.Link.New()
	action := "Created a link to choose a password"
	if purpose == SignIn {
		action = "Created a link to sign in"
	}
	return linkPath + token, postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			WITH earlier AS (DELETE FROM links WHERE account_id = $3 AND purpose = $2)
			INSERT INTO links (hash, purpose, account_id, expires_at) VALUES ($1, $2, $3, now() + $4)`, hash, purpose, account.ID, LinkLife)
		if err != nil {
			return fmt.Errorf("make a link: %w", err)
		}
		return audit.Record(ctx, tx, operator(account), audit.Act{Action: action, Object: account.Login})
	})
}

// WelcomeLink returns the path of one more link at which a newcomer chooses a first password, or "" if they have a way in.
func WelcomeLink(ctx context.Context, tx pgx.Tx, account string) (string, error) {
	token, hash := secret.Link.New()
	made, err := tx.Exec(ctx, `
		INSERT INTO links (hash, purpose, account_id, expires_at)
		SELECT $1, $2, id, now() + $4 FROM accounts WHERE id = $3 AND password_hash = '' AND subject IS NULL FOR SHARE`,
		hash, ChoosePassword, account, LinkLife)
	if err != nil || made.RowsAffected() == 0 {
		return "", err
	}
	return linkPath + token, nil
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

// findLink finds a spent link only for the visitor who spent it.
func findLink(ctx context.Context, db postgres.DB, token string, visitor []byte) (link, error) {
	l := link{token: token}
	var account *string
	err := db.QueryRow(ctx, `
		SELECT purpose, account_id, spent_by IS NOT NULL FROM links
		WHERE hash = $1 AND expires_at > now() AND (spent_by IS NULL OR spent_by = $2)
			AND (account_id IS NOT NULL OR NOT EXISTS (SELECT FROM accounts))`, secret.Hash(token), visitor,
	).Scan(&l.purpose, &account, &l.spent)
	if err != nil || account == nil {
		return l, postgres.IfMissing(err, errDeadLink)
	}
	err = db.QueryRow(ctx, `SELECT `+accountColumns+` FROM accounts a WHERE id = $1`, account).Scan(l.account.targets()...)
	if l.account.Suspended {
		return l, errSuspended
	}
	return l, err
}

// redeemLink returns the account that a link's form signs in, and the hash of its password if the form chose one.
// The browser that has just spent the link may send the same form again, and changes nothing by it.
func (s *Accounts) redeemLink(ctx context.Context, l link, visitor []byte, login, password string) (_ Account, hash string, err error) {
	if !l.spent && l.purpose != SignIn {
		if hash, err = hashPassword(password); err != nil {
			return l.account, "", err
		}
	}
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		// One link is spent at a time, or two first-run links could each make a first account.
		if _, err := tx.Exec(ctx, `LOCK TABLE links IN EXCLUSIVE MODE`); err != nil {
			return fmt.Errorf("lock the links: %w", err)
		}
		if l, err = findLink(ctx, tx, l.token, visitor); err != nil || l.spent {
			return err
		}
		l.account, err = s.spendLink(ctx, tx, l, visitor, login, hash)
		return err
	})
	if err != nil || !l.spent || l.purpose == SignIn {
		return l.account, hash, err
	}
	account, hash, err := s.checkPassword(ctx, l.account.Login, password)
	if errors.Is(err, errWrongPassword) {
		return account, "", errDeadLink
	}
	return account, hash, err
}

// spendLink does what a link is for. A refusal leaves it unspent.
func (s *Accounts) spendLink(ctx context.Context, tx pgx.Tx, l link, visitor []byte, login, passwordHash string) (Account, error) {
	account, action := l.account, "Chose a password"
	switch {
	case l.purpose == firstRun:
		made, err := s.AddIn(ctx, tx, login)
		if err != nil {
			return made, err
		}
		account, action = made, "Created the account"
	case account.HasPassword || account.Company:
		action = "Reset the password by link"
	}
	if l.purpose != SignIn {
		by := onSignInPage(account.ID, account.Login)
		if err := s.setPassword(ctx, tx, by, action, passwordHash, ""); err != nil {
			return account, err
		}
	}
	_, err := tx.Exec(ctx, `
		WITH others AS (DELETE FROM links WHERE account_id = $2 AND purpose = $5 AND hash <> $1)
		UPDATE links SET account_id = $2, spent_by = $3, expires_at = now() + $4 WHERE hash = $1`,
		secret.Hash(l.token), account.ID, visitor, guard.RepeatWindow, l.purpose)
	if err != nil {
		return account, fmt.Errorf("spend a link: %w", err)
	}
	return account, nil
}
