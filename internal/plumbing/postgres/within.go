package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Within runs fn with a transaction's table names meaning those of another schema, so that one act
// can change several parts together or not at all. If it fails, the transaction must be rolled back.
func Within(ctx context.Context, tx pgx.Tx, schema Schema, fn func() error) error {
	paths, err := Row[struct{ Own, Other string }](ctx, tx, "enter the schema "+schema.Name, `
		SELECT current_setting('search_path') AS own, set_config('search_path', @path, true) AS other`,
		Args{"path": schema.searchPath()})
	if err != nil {
		return err
	}
	if err := fn(); err != nil {
		return err
	}
	return Exec(ctx, tx, "leave the schema "+schema.Name, `SELECT set_config('search_path', @path, true)`, Args{"path": paths.Own})
}
