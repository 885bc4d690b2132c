package projects

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// retire ends some agents' keys, and frees their work. One that signs in keeps its row, and so any suspension.
func retire(ctx context.Context, db postgres.DB, project, which, id string) error {
	gone, err := postgres.Collect(ctx, db, postgres.Column[string],
		`UPDATE agents SET ended = platform <> 'oauth', hash = NULL WHERE project_id = $1 AND `+which+` RETURNING id`, project, id)
	if err != nil {
		return fmt.Errorf("end the agents' keys: %w", err)
	}
	return freeWork(ctx, db, gone)
}
