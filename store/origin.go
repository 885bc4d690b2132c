package store

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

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

// Move is a change of the server's public URL.
type Move struct {
	EarlierOrigin string
	MovedAt       time.Time
}

// RecordMove is RememberOrigin for an installation that is in use, and reports whether origin is new.
// Of replicas that start together, it is new to one.
func RecordMove(ctx context.Context, db postgres.DB, origin string) (bool, error) {
	moves, err := postgres.Affected(ctx, db, "record a change of the public URL", `
		WITH earlier AS (
			SELECT value FROM settings WHERE name = 'origin' AND value <> @origin FOR UPDATE
		), changed AS (
			UPDATE settings SET value = @origin FROM earlier WHERE name = 'origin' RETURNING earlier.value
		)
		INSERT INTO moves (earlier_origin) SELECT value FROM changed`,
		postgres.Args{"origin": origin})
	if err != nil {
		return false, err
	}
	return moves > 0, RememberOrigin(ctx, db, origin)
}

// LastMove returns nil if the public URL has never changed.
func LastMove(ctx context.Context, db postgres.DB) (*Move, error) {
	move, err := postgres.Row[Move](ctx, db, "read the last change of the public URL", `
		SELECT earlier_origin, moved_at FROM moves ORDER BY moved_at DESC LIMIT 1`, nil)
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	return &move, nil
}

// FormerOrigins returns every public URL that the server has had, the one that was last recorded included.
func FormerOrigins(ctx context.Context, db postgres.DB) ([]string, error) {
	return postgres.Values[string](ctx, db, "list the former public URLs", `
		SELECT earlier_origin FROM moves UNION SELECT value FROM settings WHERE name = 'origin'`, nil)
}
