package postgres

import (
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const uniqueViolation = "23505"

// Violates reports whether err is a clash on the named unique index.
func Violates(err error, index string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == uniqueViolation && failure.ConstraintName == index
}

// Missing reports whether err says that a query found no row.
func Missing(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// IfMissing turns "no rows" into the caller's own error.
func IfMissing(err, instead error) error {
	if Missing(err) {
		return instead
	}
	return err
}
