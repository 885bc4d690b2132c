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

// Client returns the client with this id that was registered at a place, or with "" the one to use now. It is nil if there is none.
func (s *Store) Client(ctx context.Context, place, id string) (client *Client, err error) {
	var sealed []byte
	err = s.db.QueryRow(ctx, `
		SELECT sealed FROM clients WHERE place = $1 AND (id = $2 OR $2 = '' AND created_at > now() - $3::interval)
		ORDER BY created_at DESC LIMIT 1`, place, id, clientLife).Scan(&sealed)
	if err != nil || !s.unseal(place, sealed, &client) {
		return nil, postgres.IfMissing(err, nil)
	}
	return client, nil
}

// AddClient keeps a registration for every replica. Grants hold their own copy, so old ones go.
func (s *Store) AddClient(ctx context.Context, place string, client Client) error {
	sealed, err := s.seal(place, client)
	if err == nil {
		_, err = s.db.Exec(ctx, `
			WITH old AS (DELETE FROM clients WHERE created_at < now() - 2 * $4::interval AND id <> $2)
			INSERT INTO clients (place, id, sealed) VALUES ($1, $2, $3) ON CONFLICT (place, id) DO UPDATE SET sealed = $3, created_at = now()`,
			place, client.ID, sealed, clientLife)
	}
	return err
}

// ForgetClient drops a registration that its issuer no longer knows.
func (s *Store) ForgetClient(ctx context.Context, issuer, id string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM clients WHERE starts_with(place, $1 || ' ') AND id = $2`, issuer, id)
	return err
}
