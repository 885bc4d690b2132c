package store

import (
	"context"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// KeepRotation records the agent's key that was created to replace another.
func (s *Store) KeepRotation(ctx context.Context, account, oldKey, newKey string) error {
	return postgres.Exec(ctx, s.db, "record a key's rotation", `
		INSERT INTO rotations (account_id, old_key, new_key) VALUES (@account, @old_key, @new_key)
		ON CONFLICT (account_id, old_key) DO UPDATE SET new_key = @new_key, created_at = now()`,
		postgres.Args{"account": account, "old_key": oldKey, "new_key": newKey})
}

// Rotation returns the agent's key that was created to replace another, or "".
func (s *Store) Rotation(ctx context.Context, account, oldKey string) (string, error) {
	newKey, err := postgres.Value[string](ctx, s.db, "find a key's rotation", `
		SELECT new_key FROM rotations WHERE account_id = @account AND old_key = @old_key`,
		postgres.Args{"account": account, "old_key": oldKey})
	return newKey, postgres.IfMissing(err, nil)
}
