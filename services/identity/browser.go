package identity

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const (
	// signInPage is how the audit log names this service's own pages.
	signInPage    = "Sign-in page"
	logoutPath    = "/logout"
	browserCookie = "identity"
	browserLife   = 30 * 24 * time.Hour
)

// browser is a person signed in to this service.
type browser struct {
	id, account, login string
	since              time.Time
}

// signIn returns the cookie of a new sign-in. It fails if the password is no longer
// the one that was checked, so that a slow sign-in cannot outlast a reset.
func (s *Service) signIn(ctx context.Context, account Account, passwordHash, name string, life time.Duration) (*http.Cookie, error) {
	token, hash := secret.Browser.New()
	err := s.db.QueryRow(ctx, `
		WITH forgiven AS (DELETE FROM attempts WHERE login = $5)
		INSERT INTO browsers (id, hash, account_id, name, expires_at, key_id)
		SELECT $1, $2, id, $7, now() + $4, $8 FROM accounts WHERE id = $3 AND $6 IN ('', password_hash) FOR SHARE RETURNING id`,
		secret.NewID("b_"), hash, account.ID, life, account.Login, passwordHash, name, s.config.Key.ID()).Scan(nil)
	if err == nil {
		err = audit.Record(ctx, s.db, audit.Actor{Account: account.ID, Who: account.Login, App: signInPage}, audit.Act{Action: "Signed in", Object: name})
	}
	return s.config.Site.Cookie(browserCookie, token, life), postgres.IfMissing(err, errWrongPassword)
}

// Rekey moves the browsers that are signed in under a rotation's old key to the new one.
func (s *Accounts) Rekey(ctx context.Context, key secret.Key) error {
	_, err := s.db.Exec(ctx, `UPDATE browsers SET key_id = $1 WHERE key_id = ANY($2)`, key.ID(), key.IDs())
	return err
}

// logOut ends the browser's sign-in here, whatever has become of the dashboard's.
func (s *Service) logOut(w http.ResponseWriter, r *http.Request) (screen, error) {
	b, err := s.signedIn(r.Context(), r.Header)
	if err == nil {
		_, err = s.db.Exec(r.Context(), `DELETE FROM browsers WHERE hash = $1`, secret.Hash(s.config.Site.ReadCookie(r, browserCookie)))
	}
	if err == nil && b != nil {
		err = announceRevocation(r.Context(), s.db, b.account)
	}
	if err == nil {
		http.SetCookie(w, s.config.Site.Cookie(browserCookie, "", -time.Second))
		http.Redirect(w, r, s.config.Dashboard.SignedOutPath, http.StatusSeeOther)
	}
	return screen{}, err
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
