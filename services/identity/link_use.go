package identity

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

// oneTimeLink is a link that still works.
type oneTimeLink struct {
	token   string
	purpose Purpose
	// account is zero for a first-run link that is not spent.
	account Account
	// spent says that the browser which is asking has just used it.
	spent bool
}

func (s *Service) showLink(_ http.ResponseWriter, r *http.Request) (screen, error) {
	link, err := findLink(r.Context(), s.db, r.PathValue("token"), nil)
	if err != nil {
		return screen{}, err
	}
	return linkScreen(r, link, nil), nil
}

func (s *Service) useLink(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx, visitor := r.Context(), s.visitorHash(r)
	link, err := findLink(ctx, s.db, r.PathValue("token"), visitor)
	if err != nil {
		return screen{}, err
	}
	account, err := s.redeemLink(ctx, link, visitor, r.PostForm.Get("login"), r.PostForm.Get("password"))
	if errors.Is(err, errDeadLink) {
		return screen{}, err
	}
	if err != nil {
		return linkScreen(r, link, err), err
	}
	return screen{}, s.finishSignIn(w, r, account, browserLife, r.URL.Query().Get("next"))
}

func linkScreen(r *http.Request, link oneTimeLink, refusal error) screen {
	form := ui.NewForm(r.URL.Path, r.PostForm, refusal)
	switch link.purpose {
	case firstRun:
		return screen{"Create your account", firstAccountForm(form)}
	case SignIn:
		return screen{"Welcome", signInLinkForm(form, link.account)}
	default:
		return screen{"Choose a password", passwordForm(form, link.account)}
	}
}

// findLink finds a spent link only for the visitor who spent it.
func findLink(ctx context.Context, db postgres.DB, token string, visitor []byte) (oneTimeLink, error) {
	type stored struct {
		Purpose   Purpose
		AccountID string
		Spent     bool
	}
	row, err := postgres.Row[stored](ctx, db, "find a link", `
		SELECT purpose, coalesce(account_id, '') AS account_id, spent_by IS NOT NULL AS spent FROM links
		WHERE hash = @hash AND expires_at > now() AND (spent_by IS NULL OR spent_by = @visitor)
			AND (account_id IS NOT NULL OR NOT EXISTS (SELECT FROM accounts))`,
		postgres.Args{"hash": secret.Hash(token), "visitor": visitor})
	if err != nil {
		return oneTimeLink{}, postgres.IfMissing(err, errDeadLink)
	}
	link := oneTimeLink{token: token, purpose: row.Purpose, spent: row.Spent}
	if row.AccountID == "" {
		return link, nil
	}
	link.account, err = postgres.Row[Account](ctx, db, "read a link's account", `SELECT * FROM account_details WHERE id = @account`,
		postgres.Args{"account": row.AccountID})
	if err != nil {
		return oneTimeLink{}, err
	}
	if link.account.Suspended {
		return oneTimeLink{}, errSuspended
	}
	return link, nil
}

// redeemLink returns the account that a link's form signs in, with the hash of its password if the form chose one.
// The browser that has just spent the link may send the same form again, and changes nothing by it.
func (s *Accounts) redeemLink(ctx context.Context, link oneTimeLink, visitor []byte, login, password string) (accountWithHash, error) {
	// Hashing is slow, so it comes before the lock.
	var newHash string
	if !link.spent && link.purpose != SignIn {
		var err error
		newHash, err = hashPassword(password)
		if err != nil {
			return accountWithHash{}, err
		}
	}

	var account Account
	var repeated bool
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		// One link is spent at a time, or two first-run links could each create a first account.
		if err := postgres.Exec(ctx, tx, "lock the links", `LOCK TABLE links IN EXCLUSIVE MODE`, nil); err != nil {
			return err
		}
		current, err := findLink(ctx, tx, link.token, visitor)
		if err != nil {
			return err
		}
		account, repeated = current.account, current.spent
		if repeated {
			return nil
		}
		account, err = s.spendLink(ctx, tx, current, visitor, login, newHash)
		return err
	})
	if err != nil {
		return accountWithHash{}, err
	}
	if !repeated || link.purpose == SignIn {
		return accountWithHash{Account: account, PasswordHash: newHash}, nil
	}

	// It is the same form only if it holds the same password.
	checked, err := s.checkPassword(ctx, account.Login, password)
	if errors.Is(err, errWrongPassword) {
		return accountWithHash{}, errDeadLink
	}
	return checked, err
}

// spendLink does what a link is for. A refusal leaves it unspent.
func (s *Accounts) spendLink(ctx context.Context, tx pgx.Tx, link oneTimeLink, visitor []byte, login, newHash string) (Account, error) {
	account, action := link.account, "Chose a password"
	switch {
	case link.purpose == firstRun:
		created, err := s.AddIn(ctx, tx, login)
		if err != nil {
			return Account{}, err
		}
		account, action = created, "Created the account"
	case account.HasPassword || account.Company:
		action = "Reset the password by link"
	}
	if link.purpose != SignIn {
		change := passwordChange{by: onSignInPage(account.ID, account.Login), action: action, hash: newHash}
		if err := s.setPassword(ctx, tx, change); err != nil {
			return Account{}, err
		}
	}
	err := postgres.Exec(ctx, tx, "spend a link", `
		WITH others AS (
			DELETE FROM links WHERE account_id = @account AND purpose = @purpose AND hash <> @hash
		)
		UPDATE links SET account_id = @account, spent_by = @visitor, expires_at = now() + @window WHERE hash = @hash`,
		postgres.Args{
			"hash": secret.Hash(link.token), "account": account.ID, "purpose": link.purpose,
			"visitor": visitor, "window": guard.RepeatWindow,
		})
	if err != nil {
		return Account{}, err
	}
	return account, nil
}
