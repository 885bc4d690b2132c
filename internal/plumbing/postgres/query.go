package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
)

// Each function below takes the step that its statement does, such as "find a channel", and begins any error with that.
// A column goes to the struct's exported field of the same name, ignoring case and underscores, or of that `db` tag.
// A column with no field is an error, and a field with no column stays zero.

// Rows returns a query's rows. The result is never nil.
func Rows[T any](ctx context.Context, db DB, step, sql string, args Args) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args)
	all, err := appendStructs[T](nil, rows)
	return all, failed(step, err)
}

// Row returns a query's first row. With none, its error is Missing.
func Row[T any](ctx context.Context, db DB, step, sql string, args Args) (T, error) {
	rows, _ := db.Query(ctx, sql, args)
	first, err := pgx.CollectOneRow(rows, pgx.RowToStructByNameLax[T])
	return first, failed(step, err)
}

// Values is Rows for a query of one column.
func Values[T any](ctx context.Context, db DB, step, sql string, args Args) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args)
	all, err := pgx.CollectRows(rows, pgx.RowTo[T])
	return all, failed(step, err)
}

// Value is Row for a query of one column.
func Value[T any](ctx context.Context, db DB, step, sql string, args Args) (T, error) {
	var value T
	err := db.QueryRow(ctx, sql, args).Scan(&value)
	return value, failed(step, err)
}

// Exec runs a statement whose rows are not needed.
func Exec(ctx context.Context, db DB, step, sql string, args Args) error {
	_, err := db.Exec(ctx, sql, args)
	return failed(step, err)
}

// Affected runs a statement, and counts the rows that it changed.
func Affected(ctx context.Context, db DB, step, sql string, args Args) (int, error) {
	tag, err := db.Exec(ctx, sql, args)
	return int(tag.RowsAffected()), failed(step, err)
}

// Queue adds a query to a batch, whose statements share one round trip. Send puts its rows in into, using the room that it has.
func Queue[T any](batch *pgx.Batch, into *[]T, step, sql string, args Args) {
	batch.Queue(sql, args).Query(func(rows pgx.Rows) (err error) {
		*into, err = appendStructs((*into)[:0], rows)
		return failed(step, err)
	})
}

// Send runs a batch.
func Send(ctx context.Context, db DB, step string, batch *pgx.Batch) error {
	return failed(step, db.SendBatch(ctx, batch).Close())
}

func failed(step string, err error) error {
	if err == nil {
		return nil
	}
	if isOutage(err) {
		return fmt.Errorf("%s: %w: %w", step, api.ErrDatabaseAway, err)
	}
	return fmt.Errorf("%s: %w", step, err)
}
