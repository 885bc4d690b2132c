package store

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// clientLife is how long a registration starts new sign-ins. A server may forget a client,
// and says so only to the browser, so one that was kept permanently could lock everybody out.
const clientLife = 24 * time.Hour

// Client is an OAuth client.
type Client struct {
	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"`
	// InBody says that it names itself in a request's body, and not in its header.
	InBody bool `json:"in_body,omitempty"`
}

// Client returns the registered client with this id, or with "" the one to use now. It is nil if there is none.
// A registration is for one issuer and one redirect URI, which issuerAndRedirect joins with a space.
func (s *Store) Client(ctx context.Context, issuerAndRedirect, id string) (*Client, error) {
	sealed, err := postgres.Value[[]byte](ctx, s.db, "find a registered client", `
		SELECT sealed FROM clients
		WHERE place = @issuer_and_redirect AND (id = @id OR (@id = '' AND created_at > now() - @life::interval))
		ORDER BY created_at DESC LIMIT 1`,
		postgres.Args{"issuer_and_redirect": issuerAndRedirect, "id": id, "life": clientLife})
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	var client Client
	if !s.unseal(issuerAndRedirect, sealed, &client) {
		return nil, nil
	}
	return &client, nil
}

// AddClient keeps a registration for every replica. Grants hold their own copy, so old ones go.
func (s *Store) AddClient(ctx context.Context, issuerAndRedirect string, client Client) error {
	sealed, err := s.seal(issuerAndRedirect, client)
	if err != nil {
		return err
	}
	return postgres.Exec(ctx, s.db, "add a registered client", `
		WITH old AS (
			DELETE FROM clients WHERE created_at < now() - 2 * @life::interval AND id <> @id
		)
		INSERT INTO clients (place, id, sealed) VALUES (@issuer_and_redirect, @id, @sealed)
		ON CONFLICT (place, id) DO UPDATE SET sealed = @sealed, created_at = now()`,
		postgres.Args{"issuer_and_redirect": issuerAndRedirect, "id": client.ID, "sealed": sealed, "life": clientLife})
}

// ForgetClient drops a registration that its issuer no longer knows.
func (s *Store) ForgetClient(ctx context.Context, issuer, id string) error {
	return postgres.Exec(ctx, s.db, "forget a registered client", `
		DELETE FROM clients WHERE starts_with(place, @issuer || ' ') AND id = @id`,
		postgres.Args{"issuer": issuer, "id": id})
}
