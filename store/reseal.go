package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/postgres"
)

const resealBatch = 500

// sealedColumn is a column of encrypted values.
type sealedColumn struct {
	table, column string
	// boundTo is an SQL expression, unique to the row, for the text that its value is bound to.
	boundTo string
}

// sealedColumns must name every such column, or a rotation of the key would lose it.
var sealedColumns = []sealedColumn{
	{"logins", "tokens", "id"},
}

// Reseal encrypts everything again under the key that now seals. Servers may run meanwhile.
func (s *Store) Reseal(ctx context.Context) error {
	for _, c := range sealedColumns {
		for after, more := "", true; more; {
			type row struct {
				boundTo string
				sealed  []byte
			}
			rows, err := postgres.Collect(ctx, s.db, func(r *row) []any { return []any{&r.boundTo, &r.sealed} },
				fmt.Sprintf(`SELECT %s, %s FROM %s WHERE %[1]s > $1 ORDER BY 1 LIMIT $2`, c.boundTo, c.column, c.table), after, resealBatch)
			if err != nil {
				return err
			}
			batch := &pgx.Batch{}
			for _, r := range rows {
				// What a lost key sealed stays as it is, and so does a value that a server has renewed since it was read.
				if plain, err := s.cipher.Open(nil, nil, r.sealed, []byte(r.boundTo)); err == nil {
					batch.Queue(fmt.Sprintf(`UPDATE %s SET %s = $3 WHERE %s = $1 AND %[2]s = $2`, c.table, c.column, c.boundTo),
						r.boundTo, r.sealed, s.cipher.Seal(nil, nil, plain, []byte(r.boundTo)))
				}
				after = r.boundTo
			}
			if err := s.db.SendBatch(ctx, batch).Close(); err != nil {
				return err
			}
			more = len(rows) == resealBatch
		}
	}
	return nil
}
