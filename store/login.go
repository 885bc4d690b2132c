package store

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

// LoginLife is how long a browser stays signed in.
const LoginLife = 30 * 24 * time.Hour

// ErrSignedOut says that a login has ended, or never was.
var ErrSignedOut = api.Errorf(http.StatusUnauthorized, "Your sign-in has ended.")

// Tokens are a login's OAuth grant.
type Tokens struct {
	Access  string    `json:"access"`
	Refresh string    `json:"refresh"`
	Expires time.Time `json:"expires"`
}

// Login is a signed-in browser.
type Login struct {
	ID, Account string
	// Zone is the time zone that the account has chosen, or "" to follow the browser.
	Zone   string
	Tokens Tokens
}

// LoginTopic is where the end of a login is announced.
func LoginTopic(id string) string { return "login:" + id }

// CreateLogin records a sign-in and returns its id.
func (s *Store) CreateLogin(ctx context.Context, account string, tokens Tokens) (string, error) {
	id := secret.NewID("login_")
	sealed, err := s.seal(id, tokens)
	if err == nil {
		_, err = s.db.Exec(ctx, `INSERT INTO logins (id, account_id, tokens, expires_at) VALUES ($1, $2, $3, now() + $4)`, id, account, sealed, LoginLife)
	}
	return id, err
}

// Login returns a login, or ErrSignedOut.
func (s *Store) Login(ctx context.Context, id string) (Login, error) {
	return s.read(ctx, s.db, id, "")
}

// RenewTokens replaces a login's tokens with what renew makes of them. The row
// is locked meanwhile, so that replicas take turns and a refresh token is spent once.
func (s *Store) RenewTokens(ctx context.Context, id string, renew func(Tokens) (Tokens, error)) (renewed Tokens, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		login, err := s.read(ctx, tx, id, " FOR UPDATE")
		if err != nil {
			return err
		}
		if renewed, err = renew(login.Tokens); err != nil || renewed.Access == login.Tokens.Access {
			return err
		}
		sealed, err := s.seal(id, renewed)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE logins SET tokens = $2 WHERE id = $1`, id, sealed)
		}
		return err
	})
	return renewed, err
}

// EndLogin signs a browser out, and closes its streams on every replica.
func (s *Store) EndLogin(ctx context.Context, id string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM logins WHERE id = $1 RETURNING `+postgres.AnnounceSQL("$2::text", api.EventSync, "''"), id, LoginTopic(id))
	return err
}

func (s *Store) read(ctx context.Context, db postgres.DB, id, lock string) (Login, error) {
	login := Login{ID: id}
	var sealed []byte
	err := db.QueryRow(ctx, `
		SELECT account_id, coalesce((SELECT zone FROM preferences p WHERE p.account_id = logins.account_id), ''), tokens
		FROM logins WHERE id = $1 AND expires_at > now()`+lock, id).Scan(&login.Account, &login.Zone, &sealed)
	if err != nil {
		return login, postgres.IfMissing(err, ErrSignedOut)
	}
	plain, err := s.cipher.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		// The key was lost or replaced, which signs everyone out and loses nothing else.
		return login, ErrSignedOut
	}
	err = json.Unmarshal(plain, &login.Tokens)
	return login, err
}

// seal binds tokens to their login, so that they cannot be moved to another's row.
func (s *Store) seal(id string, tokens Tokens) ([]byte, error) {
	plain, err := json.Marshal(tokens)
	return s.cipher.Seal(nil, nil, plain, []byte(id)), err
}
