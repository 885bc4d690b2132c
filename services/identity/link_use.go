package identity

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// oneTimeLink is a link that still works.
type oneTimeLink struct {
	token   string
	purpose Purpose
	// account is zero for a link that creates one and is not spent.
	account Account
	// madeBy is the handle of the administrator who made it, if one did.
	madeBy string
	// spent says that the browser which is asking has just used it.
	spent bool
}

// findLink finds a spent link only for the visitor who spent it.
func findLink(ctx context.Context, db postgres.DB, token string, visitor []byte) (oneTimeLink, error) {
	type stored struct {
		Purpose           Purpose
		AccountID, MadeBy string
		Spent             bool
	}
	row, err := postgres.Row[stored](ctx, db, "find a link", `
		SELECT purpose, coalesce(account_id, '') AS account_id, spent_by IS NOT NULL AS spent,
			coalesce((SELECT login FROM accounts WHERE id = made_by), '') AS made_by
		FROM links
		WHERE hash = @hash AND (
			spent_by = @visitor AND expires_at > now()
			OR EXISTS (SELECT FROM open_links WHERE hash = @hash) AND (purpose <> @first_run OR NOT EXISTS (SELECT FROM accounts)))`,
		postgres.Args{"hash": secret.Hash(token), "visitor": visitor, "first_run": firstRun})
	if err != nil {
		return oneTimeLink{}, postgres.IfMissing(err, errDeadLink)
	}
	link := oneTimeLink{token: token, purpose: row.Purpose, madeBy: row.MadeBy, spent: row.Spent}
	if row.AccountID == "" {
		return link, nil
	}
	link.account, err = findPerson(ctx, db, row.AccountID)
	if err != nil {
		return oneTimeLink{}, err
	}
	if link.account.Suspended {
		return oneTimeLink{}, errSuspended
	}
	return link, nil
}

func (s *Service) useLink(w http.ResponseWriter, r *http.Request) (screen, error) {
	visitor := s.visitorHash(r)
	link, err := findLink(r.Context(), s.db, r.PathValue("token"), visitor)
	if err != nil {
		return screen{}, err
	}
	shown, err := s.redeemLink(r, link, visitor)
	if errors.Is(err, errDeadLink) {
		return screen{}, err
	}
	if err != nil {
		return s.linkScreen(r, link, err)
	}
	return screen{}, s.finishSignIn(w, r, shown, browserLife, r.URL.Query().Get("next"))
}

// chosenWay is how a link's form says that its account signs in from now on: by a password or by a passkey.
type chosenWay struct {
	passwordHash string
	passkey      *newPasskey
}

func (s *Service) readChosenWay(r *http.Request, link oneTimeLink) (way chosenWay, err error) {
	switch {
	case link.purpose == SignIn:
	case r.PostForm.Get("passkey") != "":
		way.passkey, err = s.readNewPasskey(r, link.token)
	case !link.spent:
		way.passwordHash, err = hashPassword(r.PostForm.Get("password"))
	}
	return way, err
}

// redeemLink returns the account that a link's form signs in.
// The browser that has just spent the link may send the same form again, and changes nothing by it.
func (s *Service) redeemLink(r *http.Request, link oneTimeLink, visitor []byte) (proof, error) {
	ctx := r.Context()
	// Hashing is slow, so it comes before the lock.
	way, err := s.readChosenWay(r, link)
	if err != nil {
		return proof{}, err
	}
	shown, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (proof, error) {
		// One link is spent at a time, or two first-run links could each create a first account.
		if err := postgres.Exec(ctx, tx, "lock the links", `LOCK TABLE links IN EXCLUSIVE MODE`, nil); err != nil {
			return proof{}, err
		}
		link, err = findLink(ctx, tx, link.token, visitor)
		if err != nil {
			return proof{}, err
		}
		if link.spent {
			return proof{Account: link.account}, nil
		}
		return s.spendLink(r, tx, link, visitor, way)
	})
	if err != nil {
		return proof{}, err
	}
	if !link.spent || link.purpose == SignIn {
		return shown, nil
	}
	return s.repeatLink(r, link.account, way)
}

// repeatLink takes a form for the same one only if it holds the same password or passkey.
func (s *Service) repeatLink(r *http.Request, account Account, way chosenWay) (proof, error) {
	if way.passkey != nil {
		id, err := postgres.Value[string](r.Context(), s.db, "find the passkey that a link added", `
			SELECT id FROM passkeys WHERE account_id = @account AND credential_id = @credential_id`,
			postgres.Args{"account": account.ID, "credential_id": way.passkey.credential.ID})
		return proof{Account: account, PasskeyID: id}, postgres.IfMissing(err, errDeadLink)
	}
	shown, err := s.checkPassword(r, account.Login, r.PostForm.Get("password"))
	if errors.Is(err, errWrongPassword) || shown.HasAuthenticator {
		return proof{}, errDeadLink
	}
	return shown, err
}

// spendLink does what a link is for. A refusal leaves it unspent.
func (s *Accounts) spendLink(r *http.Request, tx pgx.Tx, link oneTimeLink, visitor []byte, way chosenWay) (proof, error) {
	ctx, shown := r.Context(), proof{Account: link.account, PasswordHash: way.passwordHash}
	var err error
	if link.purpose.createsAccount() {
		shown.Account, err = s.AddIn(ctx, tx, r.PostForm.Get("login"))
		if err != nil {
			return proof{}, err
		}
	}
	if link.purpose != SignIn {
		shown.PasskeyID, err = s.replaceWays(r, tx, shown.Account, link.action(way), way)
		if err != nil {
			return proof{}, err
		}
	}
	err = postgres.Exec(ctx, tx, "spend a link", `
		WITH others AS (
			DELETE FROM links WHERE account_id = @account AND purpose = @purpose AND hash <> @hash
		)
		UPDATE links SET account_id = @account, spent_by = @visitor, expires_at = now() + @window WHERE hash = @hash`,
		postgres.Args{
			"hash": secret.Hash(link.token), "account": shown.ID, "purpose": link.purpose,
			"visitor": visitor, "window": guard.RepeatWindow,
		})
	return shown, err
}

// action is how the audit log names the link's use.
func (link oneTimeLink) action(way chosenWay) string {
	switch {
	case link.purpose == invitation:
		return "Created the account, invited by " + link.madeBy
	case link.purpose == firstRun:
		return "Created the account"
	case link.madeBy != "":
		return "Reset the sign-in by a link from " + link.madeBy
	case link.account.canSignIn():
		return "Reset the password by link"
	case way.passkey != nil:
		return "Chose a passkey"
	}
	return "Chose a password"
}

// replaceWays leaves an account one way of signing in, since a link is the way back from a lost or a stolen phone too.
// It returns the id of any passkey.
func (s *Accounts) replaceWays(r *http.Request, tx pgx.Tx, account Account, action string, way chosenWay) (string, error) {
	ctx, by := r.Context(), onSignInPage(account.ID, account.Login)
	if err := s.setPassword(ctx, tx, passwordChange{by: by, action: action, hash: way.passwordHash}); err != nil {
		return "", err
	}
	if err := dropFactors(ctx, tx, account.ID); err != nil {
		return "", err
	}
	if err := recordResetUse(ctx, tx, account.ID, browserName(r.UserAgent())); err != nil {
		return "", err
	}
	if way.passkey == nil {
		return "", nil
	}
	return insertPasskey(ctx, tx, by, way.passkey)
}
