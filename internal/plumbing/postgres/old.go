package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Collect runs a query and scans each row into the fields that targets lists. The result is never nil.
func Collect[T any](ctx context.Context, db DB, targets func(*T) []any, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	all := []T{}
	err := each(rows, targets, func(row T) { all = append(all, row) })
	return all, err
}

// Column is the Collect targets of a query with one column.
func Column[T any](value *T) []any { return []any{value} }

// OldQueue adds a query to a batch, whose queries share one round trip. Use is given each row as the batch is closed.
func OldQueue[T any](batch *pgx.Batch, targets func(*T) []any, use func(T), sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error { return each(rows, targets, use) })
}

func each[T any](rows pgx.Rows, targets func(*T) []any, use func(T)) error {
	var zero, current T
	_, err := pgx.ForEachRow(rows, targets(&current), func() error {
		use(current)
		current = zero
		return nil
	})
	return err
}

// OldTotal is Total with numbered arguments.
func (p Page[K]) OldTotal(ctx context.Context, db DB, fetched int, count string, args ...any) (total int, err error) {
	if p.first && fetched <= p.Limit {
		return fetched, nil
	}
	err = db.QueryRow(ctx, count, args...).Scan(&total)
	return total, err
}

// AnnounceSQL is Announce as an SQL expression.
func AnnounceSQL(topic, kind, id string) string {
	return "announce(" + topic + ", '" + kind + "', (" + id + ")::text)"
}
