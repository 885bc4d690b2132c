package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	deadlockAttempts = 3
	deadlockDetected = "40P01"
)

// Tx runs fn in a transaction, with Retry.
func Tx(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return Retry(func() error { return pgx.BeginFunc(ctx, pool, fn) })
}

// Retry runs a transaction or a lone statement, again if PostgreSQL broke a deadlock by undoing it.
func Retry(attempt func() error) (err error) {
	for range deadlockAttempts {
		err = attempt()
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != deadlockDetected {
			break
		}
	}
	return err
}
