// Package store holds the dashboard's own tables. Everything else that it shows comes from the services.
package store

import (
	"context"
	"crypto/cipher"
	"embed"

	"github.com/jackc/pgx/v5/pgxpool"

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
		DELETE FROM sessions WHERE NOT EXISTS (SELECT FROM logins WHERE id = login_id);
		DELETE FROM uploads WHERE expires_at < now();
		DELETE FROM rotations WHERE created_at < now() - interval '90 days'`, nil)
}
