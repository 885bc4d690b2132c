package store

import (
	"context"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// KeepRotation records the key that was made to replace another.
func (s *Store) KeepRotation(ctx context.Context, account, oldKey, newKey string) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO rotations (account_id, old_key, new_key) VALUES ($1, $2, $3)
		ON CONFLICT (account_id, old_key) DO UPDATE SET new_key = $3, created_at = now()`, account, oldKey, newKey)
	return err
}

// Rotation returns the key that was made to replace another, or "".
func (s *Store) Rotation(ctx context.Context, account, oldKey string) (newKey string, err error) {
	err = s.db.QueryRow(ctx, `SELECT new_key FROM rotations WHERE account_id = $1 AND old_key = $2`, account, oldKey).Scan(&newKey)
	return newKey, postgres.IfMissing(err, nil)
}
