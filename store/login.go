package store

import (
	"context"
	"net/http"
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// LoginLife is how long a browser stays signed in.
const LoginLife = 30 * 24 * time.Hour

// ErrSignedOut says that a login has ended, or never was.
var ErrSignedOut = api.Errorf(http.StatusUnauthorized, "Your sign-in has ended.")

// Tokens are the part of a grant that is renewed.
type Tokens struct {
	Access  string    `json:"access"`
	Refresh string    `json:"refresh"`
	Expires time.Time `json:"expires"`
}

// Grant is what one authorization server has let the dashboard do for a person.
type Grant struct {
	Tokens
	Issuer string `json:"issuer"`
	// Account names the person, and is unique across issuers.
	Account string `json:"account"`
	// Resources are the addresses of the services that it was asked for. Its tokens go nowhere else.
	Resources []string `json:"resources"`
	// Registered is the client that holds it, unless that is one that the operator configured.
	Registered *Client `json:"registered,omitempty"`
}

// Login is a signed-in browser.
type Login struct {
	ID, Account string
	// Zone is the time zone that the account has chosen, or "" to follow the browser.
	Zone string
	// Grants starts with the one that signed the browser in.
	Grants []Grant
}

// GrantFor returns the place in grants of the one for a resource, or -1.
func GrantFor(grants []Grant, resource string) int {
	return slices.IndexFunc(grants, func(g Grant) bool { return slices.Contains(g.Resources, resource) })
}

// LoginTopic is where the end of a login is announced.
func LoginTopic(id string) string { return "login:" + id }

// CreateLogin records a sign-in and returns its id.
func (s *Store) CreateLogin(ctx context.Context, grant Grant) (string, error) {
	id := secret.NewID("login_")
	sealed, err := s.seal(id, []Grant{grant})
	if err == nil {
		_, err = s.db.Exec(ctx, `INSERT INTO logins (id, account_id, tokens, expires_at) VALUES ($1, $2, $3, now() + $4)`, id, grant.Account, sealed, LoginLife)
	}
	return id, err
}

// Login returns a login, or ErrSignedOut.
func (s *Store) Login(ctx context.Context, id string) (Login, error) {
	return s.read(ctx, s.db, id, "")
}

// ChangeGrants replaces a login's grants with what change makes of them. The row
// is locked meanwhile, so that replicas take turns and a refresh token is spent once.
func (s *Store) ChangeGrants(ctx context.Context, id string, change func([]Grant) ([]Grant, error)) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		login, err := s.read(ctx, tx, id, " FOR UPDATE")
		if err != nil {
			return err
		}
		changed, err := change(login.Grants)
		if err != nil {
			return err
		}
		sealed, err := s.seal(id, changed)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE logins SET tokens = $2 WHERE id = $1`, id, sealed)
		}
		return err
	})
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
	if !s.unseal(id, sealed, &login.Grants) {
		// The key was lost or replaced, which signs everyone out and loses nothing else.
		return login, ErrSignedOut
	}
	return login, nil
}

// seal binds a secret to its row, so that it cannot be moved to another.
func (s *Store) seal(id string, value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	return s.cipher.Seal(nil, nil, plain, []byte(id)), err
}

func (s *Store) unseal(id string, sealed []byte, into any) bool {
	plain, err := s.cipher.Open(nil, nil, sealed, []byte(id))
	return err == nil && json.Unmarshal(plain, into) == nil
}
