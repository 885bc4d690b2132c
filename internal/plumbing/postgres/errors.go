package postgres

import (
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const uniqueViolation = "23505"

// Violates reports whether err is a clash on the named unique index.
func Violates(err error, index string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == uniqueViolation && failure.ConstraintName == index
}

// isOutage reports whether the database could not be reached, was shutting down, had no room, or took too long.
func isOutage(err error) bool {
	const noResources, operatorIntervention = "53", "57"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(failure.Code, noResources) || strings.HasPrefix(failure.Code, operatorIntervention)
	}
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[net.Error](err)
	return unreachable || broken || errors.Is(err, io.ErrUnexpectedEOF)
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
