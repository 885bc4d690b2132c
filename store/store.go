// Package store holds the dashboard's own tables. Everything else that it shows comes from the services.
package store

import (
	"context"
	"crypto/cipher"
	"embed"

	"github.com/alexedwards/scs/pgxstore"
	"github.com/alexedwards/scs/v2"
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
	return &Store{db: db, cipher: aead}, err
}

// Sessions is where the session manager keeps its rows.
func (s *Store) Sessions() scs.Store { return pgxstore.NewWithCleanupInterval(s.db, 0) }

// Prune deletes what has expired.
func (s *Store) Prune(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		DELETE FROM sessions WHERE expiry < now();
		DELETE FROM logins WHERE expires_at < now();
		DELETE FROM rotations WHERE created_at < now() - interval '90 days'`)
	return err
}

// SetZone keeps an account's time zone, or with "" lets it follow each browser's.
func (s *Store) SetZone(ctx context.Context, account, zone string) (api.Effect, error) {
	saved, err := s.db.Exec(ctx, `
		INSERT INTO preferences AS p (account_id, zone) SELECT $1, $2 WHERE $2 <> '' OR EXISTS (SELECT FROM preferences WHERE account_id = $1)
		ON CONFLICT (account_id) DO UPDATE SET zone = $2 WHERE p.zone <> $2`, account, zone)
	return api.Effect{Unchanged: saved.RowsAffected() == 0}, err
}

// RememberOrigin records the server's public URL, for the links that operator commands print.
func RememberOrigin(ctx context.Context, db postgres.DB, origin string) error {
	_, err := db.Exec(ctx, `INSERT INTO settings (name, value) VALUES ('origin', $1) ON CONFLICT (name) DO UPDATE SET value = $1`, origin)
	return err
}

// Origin returns the public URL of the server that last started, or "".
func Origin(ctx context.Context, db postgres.DB) (origin string, err error) {
	err = db.QueryRow(ctx, `SELECT value FROM settings WHERE name = 'origin'`).Scan(&origin)
	return origin, postgres.IfMissing(err, nil)
}
