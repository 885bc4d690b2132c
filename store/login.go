package store

import (
	"context"
	"net/http"
	"slices"
	"time"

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
	// Grants starts with the one that signed the browser in.
	Grants []Grant
}

// GrantFor returns the index in grants of the one for a resource, or -1.
func GrantFor(grants []Grant, resource string) int {
	return slices.IndexFunc(grants, func(g Grant) bool { return slices.Contains(g.Resources, resource) })
}

// LoginTopic is where the end of a login is announced.
func LoginTopic(id string) string { return "login:" + id }

// CreateLogin records a sign-in and returns its id.
func (s *Store) CreateLogin(ctx context.Context, grant Grant) (string, error) {
	id := secret.NewID("login_")
	sealed, err := s.seal(id, []Grant{grant})
	if err != nil {
		return "", err
	}
	err = postgres.Exec(ctx, s.db, "create a login", `
		INSERT INTO logins (id, account_id, tokens, expires_at) VALUES (@id, @account, @tokens, now() + @life)`,
		postgres.Args{"id": id, "account": grant.Account, "tokens": sealed, "life": LoginLife})
	if err != nil {
		return "", err
	}
	return id, nil
}

// Login returns a login, or ErrSignedOut.
func (s *Store) Login(ctx context.Context, id string) (Login, error) {
	row, err := postgres.Row[storedLogin](ctx, s.db, "find a login", `
		SELECT id, account_id, tokens FROM logins WHERE id = @id AND expires_at > now()`,
		postgres.Args{"id": id})
	if err != nil {
		return Login{}, postgres.IfMissing(err, ErrSignedOut)
	}
	return s.open(row)
}

type storedLogin struct {
	ID, AccountID string
	Tokens        []byte
}

func (s *Store) open(row storedLogin) (Login, error) {
	grants, err := s.unsealGrants(row.ID, row.Tokens)
	if err != nil {
		return Login{}, err
	}
	return Login{ID: row.ID, Account: row.AccountID, Grants: grants}, nil
}

// ChangeGrants replaces a login's grants with what change makes of them. The row
// is locked meanwhile, so that replicas take turns and a refresh token is spent once.
func (s *Store) ChangeGrants(ctx context.Context, id string, change func([]Grant) ([]Grant, error)) error {
	// Not postgres.Tx, whose retry would spend the token again.
	return postgres.TxOnce(ctx, s.db, pgx.TxOptions{}, func(tx pgx.Tx) error {
		sealed, err := postgres.Value[[]byte](ctx, tx, "lock a login", `
			SELECT tokens FROM logins WHERE id = @id AND expires_at > now() FOR UPDATE`,
			postgres.Args{"id": id})
		if err != nil {
			return postgres.IfMissing(err, ErrSignedOut)
		}
		grants, err := s.unsealGrants(id, sealed)
		if err != nil {
			return err
		}
		changed, err := change(grants)
		if err != nil {
			return err
		}
		sealed, err = s.seal(id, changed)
		if err != nil {
			return err
		}
		return postgres.Exec(ctx, tx, "save a login's grants", `UPDATE logins SET tokens = @tokens WHERE id = @id`,
			postgres.Args{"id": id, "tokens": sealed})
	})
}

// EndLogin signs a browser out, and closes its streams on every replica.
func (s *Store) EndLogin(ctx context.Context, id string) error {
	return postgres.Exec(ctx, s.db, "end a login", `DELETE FROM logins WHERE id = @id RETURNING announce(@topic, @event, '')`,
		postgres.Args{"id": id, "topic": LoginTopic(id), "event": api.EventSync})
}

func (s *Store) unsealGrants(loginID string, sealed []byte) ([]Grant, error) {
	var grants []Grant
	if !s.unseal(loginID, sealed, &grants) {
		// The key was lost or replaced, which signs everyone out and loses nothing else.
		return nil, ErrSignedOut
	}
	return grants, nil
}
