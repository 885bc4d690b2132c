package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Within runs fn with a transaction's table names meaning those of another schema, so that one act
// can change several parts together or not at all. If it fails, the transaction must be rolled back.
func Within(ctx context.Context, tx pgx.Tx, schema Schema, fn func() error) error {
	var own string
	err := tx.QueryRow(ctx, `SELECT current_setting('search_path'), set_config('search_path', $1, true)`, schema.Name).Scan(&own, nil)
	if err != nil {
		return fmt.Errorf("enter the schema %s: %w", schema.Name, err)
	}
	if err := fn(); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `SELECT set_config('search_path', $1, true)`, own); err != nil {
		return fmt.Errorf("leave the schema %s: %w", schema.Name, err)
	}
	return nil
}
