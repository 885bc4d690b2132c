package postgres

import (
	"github.com/jackc/pgx/v5"
)

// appendStructs is pgx.AppendRows with pgx.RowToStructByNameLax, but matches columns to fields once and not for each row.
// The result is never nil.
func appendStructs[T any](all []T, rows pgx.Rows) ([]T, error) {
	defer rows.Close()
	if all == nil {
		all = []T{}
	}
	finder := &fieldFinder{Rows: rows}
	var row *T
	for rows.Next() {
		if row == nil {
			var err error
			if row, err = pgx.RowToAddrOfStructByNameLax[T](finder); err != nil {
				return nil, err
			}
		}
		*row = *new(T)
		if err := rows.Scan(finder.fields...); err != nil {
			return nil, err
		}
		all = append(all, *row)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return all, nil
}

// fieldFinder notes where pgx would put each column, and reads none.
type fieldFinder struct {
	pgx.Rows
	fields []any
}

func (f *fieldFinder) Scan(into ...any) error {
	if scanner, ok := into[0].(pgx.RowScanner); ok {
		return scanner.ScanRow(f)
	}
	f.fields = into
	return nil
}
