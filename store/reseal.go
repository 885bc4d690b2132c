package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const resealBatch = 500

// sealedColumn is a column of encrypted values.
type sealedColumn struct {
	table, column string
	// boundTo is the column with the text that its value is bound to.
	boundTo string
}

// sealedColumns must name every such column, or a rotation of the key would lose it.
var sealedColumns = []sealedColumn{
	{"clients", "sealed", "place"},
	{"logins", "tokens", "id"},
}

// Reseal encrypts everything again under the key that now seals. Servers may run meanwhile.
func (s *Store) Reseal(ctx context.Context) error {
	type row struct {
		boundTo string
		sealed  []byte
	}
	for _, c := range sealedColumns {
		rows, err := postgres.Collect(ctx, s.db, func(r *row) []any { return []any{&r.boundTo, &r.sealed} },
			fmt.Sprintf(`SELECT %s, %s FROM %s`, c.boundTo, c.column, c.table))
		if err != nil {
			return err
		}
		update := fmt.Sprintf(`UPDATE %s SET %s = $3 WHERE %s = $1 AND %[2]s = $2`, c.table, c.column, c.boundTo)
		for some := range slices.Chunk(rows, resealBatch) {
			batch := &pgx.Batch{}
			for _, r := range some {
				// What a lost key sealed stays as it is, and so does a value that a server has renewed since it was read.
				if plain, err := s.cipher.Open(nil, nil, r.sealed, []byte(r.boundTo)); err == nil {
					batch.Queue(update, r.boundTo, r.sealed, s.cipher.Seal(nil, nil, plain, []byte(r.boundTo)))
				}
			}
			if err := s.db.SendBatch(ctx, batch).Close(); err != nil {
				return err
			}
		}
	}
	return nil
}
