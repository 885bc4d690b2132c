package identity

import (
	"context"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const (
	browserCookie = "identity"
	browserLife   = 30 * 24 * time.Hour
)

// browser is a person signed in to this service.
type browser struct {
	id, account string
	since       time.Time
}

// signIn returns the cookie of a new sign-in. It fails if the password is no longer
// the one that was checked, so that a slow sign-in cannot outlast a reset.
func (s *Service) signIn(ctx context.Context, account Account, passwordHash string) (*http.Cookie, error) {
	token, hash := secret.Browser.New()
	err := s.db.QueryRow(ctx, `
		WITH forgiven AS (DELETE FROM attempts WHERE login = $5)
		INSERT INTO browsers (id, hash, account_id, expires_at)
		SELECT $1, $2, id, now() + $4 FROM accounts WHERE id = $3 AND $6 IN ('', password_hash) FOR SHARE RETURNING id`,
		secret.NewID("b_"), hash, account.ID, browserLife, account.Login, passwordHash).Scan(nil)
	return s.config.Site.Cookie(browserCookie, token, browserLife), postgres.IfMissing(err, errWrongPassword)
}

// signedIn returns who sent these headers, or nil.
func (s *Service) signedIn(ctx context.Context, header http.Header) (*browser, error) {
	token := s.config.Site.ReadCookie(&http.Request{Header: header}, browserCookie)
	var b browser
	err := s.db.QueryRow(ctx, `
		SELECT b.id, b.account_id, b.created_at FROM browsers b JOIN accounts a ON a.id = b.account_id
		WHERE b.hash = $1 AND b.expires_at > now() AND NOT a.suspended`, secret.Hash(token)).Scan(&b.id, &b.account, &b.since)
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	return &b, nil
}
