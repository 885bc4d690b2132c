package store

import (
	"context"
	"fmt"
	"slices"

	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const resealBatch = 500

// seal encrypts a value. It is bound to some text of its row, so that it cannot be moved to another.
func (s *Store) seal(boundTo string, value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode a secret: %w", err)
	}
	return s.cipher.Seal(nil, nil, plain, []byte(boundTo)), nil
}

// unseal reports false for what another key sealed, or another row holds.
func (s *Store) unseal(boundTo string, sealed []byte, into any) bool {
	plain, err := s.cipher.Open(nil, nil, sealed, []byte(boundTo))
	if err != nil {
		return false
	}
	return json.Unmarshal(plain, into) == nil
}

// sealedColumn is how to read and replace a column of encrypted values.
// The update matches the old value, so that it leaves one that a server has renewed since it was read.
type sealedColumn struct{ name, read, update string }

// sealedColumns must have every such column, or a rotation of the key would lose it.
var sealedColumns = []sealedColumn{
	{
		name:   "the clients' secrets",
		read:   `SELECT place AS bound_to, sealed FROM clients`,
		update: `UPDATE clients SET sealed = @new WHERE place = @bound_to AND sealed = @old`,
	},
	{
		name:   "the logins' tokens",
		read:   `SELECT id AS bound_to, tokens AS sealed FROM logins`,
		update: `UPDATE logins SET tokens = @new WHERE id = @bound_to AND tokens = @old`,
	},
}

// Reseal encrypts everything again under the key that now seals. Servers may run meanwhile.
func (s *Store) Reseal(ctx context.Context) error {
	for _, column := range sealedColumns {
		if err := s.resealColumn(ctx, column); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) resealColumn(ctx context.Context, column sealedColumn) error {
	type stored struct {
		BoundTo string
		Sealed  []byte
	}
	rows, err := postgres.Rows[stored](ctx, s.db, "read "+column.name, column.read, nil)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(rows, resealBatch) {
		batch := &pgx.Batch{}
		for _, row := range chunk {
			plain, err := s.cipher.Open(nil, nil, row.Sealed, []byte(row.BoundTo))
			if err != nil {
				// What a lost key sealed stays as it is.
				continue
			}
			resealed := s.cipher.Seal(nil, nil, plain, []byte(row.BoundTo))
			batch.Queue(column.update, postgres.Args{"bound_to": row.BoundTo, "old": row.Sealed, "new": resealed})
		}
		if err := postgres.Send(ctx, s.db, "reseal "+column.name, batch); err != nil {
			return err
		}
	}
	return nil
}
