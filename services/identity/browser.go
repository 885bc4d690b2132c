package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	logoutPath    = "/logout"
	browserCookie = "identity"
	browserLife   = 30 * 24 * time.Hour
)

// browser is a person signed in to this service.
type browser struct {
	id, account, login string
	since              time.Time
}

// onSignInPage is who the audit log names for an act on this service's own pages.
func onSignInPage(account, login string) audit.Actor {
	return audit.Actor{Account: account, Who: login, App: "Sign-in page"}
}

// visitor stands for the browser that sent a request. It changes with the secret key, as a sign-in's cookie does.
func (s *Service) visitor(r *http.Request) []byte {
	return s.config.Key.Derive("visitor " + s.config.Site.Visitor(r))
}

// signIn returns the cookie of a browser's sign-in. It fails if the password is no longer
// the one that was checked, so that a slow sign-in cannot outlast a reset.
//
// A form that is sent twice makes one sign-in, and both answers hold its cookie, since the browser may keep either.
func (s *Service) signIn(r *http.Request, account Account, passwordHash string, life time.Duration) (*http.Cookie, error) {
	ctx, visitor, name := r.Context(), s.visitor(r), browserName(r.UserAgent())
	cookieOf := func(id string) (string, []byte) {
		return secret.Browser.From(string(s.config.Key.Derive("browser "+id)), string(visitor))
	}
	var id string
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT FROM accounts WHERE id = $1 AND $2 IN ('', password_hash) FOR NO KEY UPDATE`,
			account.ID, passwordHash).Scan()
		if err != nil {
			return postgres.IfMissing(err, errWrongPassword)
		}
		err = tx.QueryRow(ctx, `
			WITH expired AS (DELETE FROM browsers WHERE account_id = $1 AND visitor = $2 AND expires_at <= now())
			UPDATE browsers SET expires_at = now() + $3 WHERE account_id = $1 AND visitor = $2 AND expires_at > now() RETURNING id`,
			account.ID, visitor, life).Scan(&id)
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		id = secret.NewID("b_")
		_, hash := cookieOf(id)
		_, err = tx.Exec(ctx, `
			INSERT INTO browsers (id, hash, account_id, name, expires_at, key_id, visitor) VALUES ($1, $2, $3, $4, now() + $5, $6, $7)`,
			id, hash, account.ID, name, life, s.config.Key.ID(), visitor)
		if err != nil {
			return fmt.Errorf("sign a browser in: %w", err)
		}
		return audit.Record(ctx, tx, onSignInPage(account.ID, account.Login), audit.Act{Action: "Signed in", Object: name})
	})
	token, _ := cookieOf(id)
	return s.config.Site.Cookie(browserCookie, token, life), err
}

// signOut ends a browser's sign-in, unless it has ended, and with it the dashboard's grant and the link that it came by.
func signOut(ctx context.Context, tx pgx.Tx, by audit.Actor, action, browser string) error {
	var name string
	err := tx.QueryRow(ctx, `
		WITH ended AS (DELETE FROM browsers WHERE id = $1 RETURNING name, visitor),
		spent AS (DELETE FROM links WHERE account_id = $2 AND spent_by = (SELECT visitor FROM ended))
		SELECT name FROM ended`, browser, by.Account).Scan(&name)
	if err != nil {
		return postgres.IfMissing(err, nil)
	}
	if err := audit.Record(ctx, tx, by, audit.Act{Action: action, Object: name}); err != nil {
		return fmt.Errorf("log a sign-out: %w", err)
	}
	return announceRevocation(ctx, tx, by.Account)
}

// Rekey moves the browsers that are signed in under a rotation's old key to the new one.
func (s *Accounts) Rekey(ctx context.Context, key secret.Key) error {
	_, err := s.db.Exec(ctx, `UPDATE browsers SET key_id = $1 WHERE key_id = ANY($2)`, key.ID(), key.IDs())
	return err
}

// logOut ends the browser's sign-in here, whatever has become of the dashboard's, and even if its account is suspended.
func (s *Service) logOut(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx := r.Context()
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		var b browser
		err := tx.QueryRow(ctx, `SELECT b.id, a.id, a.login FROM browsers b JOIN accounts a ON a.id = b.account_id WHERE b.hash = $1`,
			secret.Hash(s.config.Site.ReadCookie(r, browserCookie))).Scan(&b.id, &b.account, &b.login)
		if err != nil {
			return postgres.IfMissing(err, nil)
		}
		return signOut(ctx, tx, onSignInPage(b.account, b.login), "Signed out", b.id)
	})
	if err != nil {
		return screen{}, err
	}
	http.SetCookie(w, s.config.Site.Cookie(browserCookie, "", -time.Second))
	s.config.Site.ForgetVisitor(w)
	http.Redirect(w, r, s.config.Dashboard.SignedOutPath, http.StatusSeeOther)
	return screen{}, nil
}

// browserName is enough of a User-Agent for a person to tell their browsers apart.
func browserName(userAgent string) string {
	pick := func(fallback string, markThenName ...string) string {
		for i := 0; i < len(markThenName); i += 2 {
			if strings.Contains(userAgent, markThenName[i]) {
				return markThenName[i+1]
			}
		}
		return fallback
	}
	return pick("A browser", "Edg", "Edge", "Firefox", "Firefox", "Chrome", "Chrome", "Safari", "Safari") +
		pick("", "iPhone", " on iPhone", "Android", " on Android", "Mac OS", " on macOS", "Windows", " on Windows", "Linux", " on Linux")
}

// signedIn returns who sent these headers, or nil.
func (s *Service) signedIn(ctx context.Context, header http.Header) (*browser, error) {
	token := s.config.Site.ReadCookie(&http.Request{Header: header}, browserCookie)
	var b browser
	err := s.db.QueryRow(ctx, `
		SELECT b.id, b.account_id, a.login, b.created_at FROM browsers b JOIN accounts a ON a.id = b.account_id
		WHERE b.hash = $1 AND b.key_id = ANY($2) AND b.expires_at > now() AND NOT a.suspended`, secret.Hash(token), s.config.Key.IDs()).Scan(&b.id, &b.account, &b.login, &b.since)
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	return &b, nil
}
