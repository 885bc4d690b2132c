package messaging

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// KeysOf names the working keys that a grant made for programs.
func KeysOf(ctx context.Context, tx pgx.Tx, grant string) ([]string, error) {
	return postgres.Collect(ctx, tx, postgres.Column[string], `
		SELECT p.handle || ': ' || coalesce(nullif(l.label, ''), 'Key ' || l.number)
		FROM listeners l JOIN participants p ON p.id = l.participant_id
		WHERE l.grant_id = $1 AND l.ended_at IS NULL AND l.kind = 'program' ORDER BY lower(p.handle), l.number`, grant)
}
