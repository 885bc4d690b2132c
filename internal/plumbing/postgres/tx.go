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

// Tx runs work in a transaction, and again if PostgreSQL broke a deadlock by undoing it.
func Tx(ctx context.Context, pool *pgxpool.Pool, work func(pgx.Tx) error) error {
	return Retry(func() error { return TxOnce(ctx, pool, pgx.TxOptions{}, work) })
}

// TxOnce runs work in a transaction, and never again.
func TxOnce(ctx context.Context, pool *pgxpool.Pool, options pgx.TxOptions, work func(pgx.Tx) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return failed("take a connection", err)
	}
	defer conn.Release()
	// pgx would close the connection if the caller left during one of these, and a commit's outcome would be unknown.
	steady := context.WithoutCancel(ctx)
	tx, err := conn.BeginTx(steady, options)
	if err != nil {
		return failed("begin a transaction", err)
	}
	defer func() { _ = tx.Rollback(steady) }() // It does nothing after a commit, and on a failure closes the connection.
	if err := work(tx); err != nil {
		return err
	}
	return failed("commit", tx.Commit(steady))
}

// InTx is Tx for work that has a result.
func InTx[T any](ctx context.Context, pool *pgxpool.Pool, work func(pgx.Tx) (T, error)) (T, error) {
	var result, none T
	err := Tx(ctx, pool, func(tx pgx.Tx) (err error) {
		result, err = work(tx)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// Retry runs a transaction or a lone statement, again if PostgreSQL broke a deadlock by undoing it.
func Retry(attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		if !isDeadlock(err) || tries == deadlockAttempts {
			return err
		}
	}
}

// Retrying is Retry for a statement that has a result.
func Retrying[T any](attempt func() (T, error)) (T, error) {
	var result T
	err := Retry(func() (err error) {
		result, err = attempt()
		return err
	})
	return result, err
}

func isDeadlock(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == deadlockDetected
}
