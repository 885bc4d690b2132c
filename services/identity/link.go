package identity

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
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
	// invitation creates one more.
	invitation Purpose = "invitation"
	// ChoosePassword replaces an account's ways of signing in with a password or a passkey, and signs its owner in.
	ChoosePassword Purpose = "password"
	// SignIn only signs in.
	SignIn Purpose = "sign_in"
)

func (p Purpose) createsAccount() bool { return p == firstRun || p == invitation }

var errDeadLink = api.Errorf(http.StatusGone,
	"This link has been used, has expired or was withdrawn. "+
		"If you have used it yourself, sign in. Otherwise an administrator can make a new one: see `meshdeck help account`.")

// Link returns the path of a new one-time link for an account. Its earlier ones for that purpose stop working.
func (s *Accounts) Link(ctx context.Context, account Account, purpose Purpose) (string, error) {
	token, hash := secret.Link.New()
	action := "Created a link to choose a password"
	if purpose == SignIn {
		action = "Created a link to sign in"
	}
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		err := postgres.Exec(ctx, tx, "create a link", `
			WITH earlier AS (
				DELETE FROM links WHERE account_id = @account AND purpose = @purpose
			)
			INSERT INTO links (hash, purpose, account_id, expires_at) VALUES (@hash, @purpose, @account, now() + @life)`,
			postgres.Args{"hash": hash, "purpose": purpose, "account": account.ID, "life": LinkLife})
		if err != nil {
			return err
		}
		if purpose == ChoosePassword {
			if err := recordReset(ctx, tx, account.ID, ""); err != nil {
				return err
			}
		}
		return audit.Record(ctx, tx, byOperator(account.ID), audit.Act{Action: action, Object: account.Login})
	})
	if err != nil {
		return "", err
	}
	return linkPath + token, nil
}

// WelcomeLink returns the path of one more link at which a newcomer chooses how to sign in, or "" once they have.
func WelcomeLink(ctx context.Context, tx pgx.Tx, account string) (string, error) {
	token, hash := secret.Link.New()
	created, err := postgres.Affected(ctx, tx, "create a newcomer's link", `
		INSERT INTO links (hash, purpose, account_id, expires_at)
		SELECT @hash, @purpose, id, now() + @life FROM accounts
		WHERE id = @account AND password_hash = '' AND subject IS NULL AND last_sign_in IS NULL
			AND NOT EXISTS (SELECT FROM passkeys WHERE account_id = @account)
		FOR SHARE`,
		postgres.Args{"hash": hash, "purpose": ChoosePassword, "account": account, "life": LinkLife})
	if err != nil {
		return "", err
	}
	if created == 0 {
		return "", nil
	}
	return linkPath + token, nil
}

// FirstRunLink returns the path of a link that creates the first account, or "" once there is one.
func (s *Accounts) FirstRunLink(ctx context.Context) (string, error) {
	token, hash := secret.Link.New()
	created, err := postgres.Affected(ctx, s.db, "create the first-run link", `
		INSERT INTO links (hash, purpose, expires_at) SELECT @hash, @purpose, now() + @life WHERE NOT EXISTS (SELECT FROM accounts)`,
		postgres.Args{"hash": hash, "purpose": firstRun, "life": LinkLife})
	if err != nil {
		return "", err
	}
	if created == 0 {
		return "", nil
	}
	return linkPath + token, nil
}
