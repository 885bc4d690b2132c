package projects

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/postgres"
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

// EndKeysOf ends the ways in that a grant made: its open invitations, and unless they are kept its agents' keys and pairing codes.
func EndKeysOf(ctx context.Context, db *pgxpool.Pool, grant string, keepPrograms bool) error {
	return postgres.Tx(ctx, db, func(tx pgx.Tx) error {
		touched, err := postgres.Collect(ctx, tx, postgres.Column[string], `
			SELECT id FROM projects WHERE id IN (
				SELECT project_id FROM agents WHERE grant_id = $1 AND NOT ended UNION SELECT project_id FROM invitations WHERE grant_id = $1)
			ORDER BY id FOR NO KEY UPDATE`, grant)
		if err != nil {
			return err
		}
		for _, project := range touched {
			_, err := tx.Exec(ctx, `DELETE FROM invitations WHERE project_id = $1 AND grant_id = $2`, project, grant)
			if err == nil && !keepPrograms {
				err = retire(ctx, tx, project, `grant_id = $2`, grant)
			}
			if err := cmp.Or(err, tellMembers(ctx, tx, project, wire.EventProject)); err != nil {
				return err
			}
		}
		return nil
	})
}
