// Package store holds the dashboard's own tables. Everything else that it shows comes from the services.
package store

import (
	"context"
	"crypto/cipher"
	"embed"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

//go:embed migrations
var migrations embed.FS

// Schema is the dashboard's own tables.
var Schema = postgres.Schema{Name: "dashboard", Migrations: migrations, MaxConns: 8}

// Store reads and writes them.
type Store struct {
	db     *pgxpool.Pool
	cipher cipher.AEAD
}

// New returns a store that encrypts tokens with key.
func New(db *pgxpool.Pool, key secret.Key) (*Store, error) {
	aead, err := key.Cipher("dashboard tokens")
	if err != nil {
		return nil, err
	}
	return &Store{db: db, cipher: aead}, nil
}

// Prune deletes what has expired.
func (s *Store) Prune(ctx context.Context) error {
	return postgres.Exec(ctx, s.db, "prune the dashboard's rows", `
		DELETE FROM logins WHERE expires_at < now();
		DELETE FROM sessions WHERE login_id NOT IN (SELECT id FROM logins);
		DELETE FROM uploads WHERE expires_at < now();
		DELETE FROM rotations WHERE created_at < now() - interval '90 days'`, nil)
}

// SetZone keeps an account's time zone, or with "" lets it follow each browser's.
func (s *Store) SetZone(ctx context.Context, account, zone string) (api.Effect, error) {
	changed, err := postgres.Affected(ctx, s.db, "set a time zone", `
		INSERT INTO preferences AS p (account_id, zone)
		SELECT @account, @zone WHERE @zone <> '' OR EXISTS (SELECT FROM preferences WHERE account_id = @account)
		ON CONFLICT (account_id) DO UPDATE SET zone = @zone WHERE p.zone <> @zone`,
		postgres.Args{"account": account, "zone": zone})
	if err != nil {
		return api.Effect{}, err
	}
	return api.Effect{Unchanged: changed == 0}, nil
}

// RememberOrigin records the server's public URL, for the links that operator commands print.
func RememberOrigin(ctx context.Context, db postgres.DB, origin string) error {
	return postgres.Exec(ctx, db, "record the public URL", `
		INSERT INTO settings (name, value) VALUES ('origin', @origin) ON CONFLICT (name) DO UPDATE SET value = @origin`,
		postgres.Args{"origin": origin})
}

// Origin returns the public URL of the server that last started, or "".
func Origin(ctx context.Context, db postgres.DB) (string, error) {
	origin, err := postgres.Value[string](ctx, db, "read the public URL", `SELECT value FROM settings WHERE name = 'origin'`, nil)
	return origin, postgres.IfMissing(err, nil)
}
