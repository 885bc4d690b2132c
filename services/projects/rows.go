package projects

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// asID reads a UUID. Anything else becomes NULL, which matches no row.
func asID(text string) pgtype.UUID {
	var id pgtype.UUID
	if err := id.Scan(strings.TrimSpace(text)); err != nil {
		return pgtype.UUID{}
	}
	return id
}

// newID is for a row whose code is derived from its id, which must therefore be known before the row is stored.
func newID(ctx context.Context, db postgres.DB) (string, error) {
	return postgres.Value[string](ctx, db, "generate an id", `SELECT gen_random_uuid()`, nil)
}

// convert applies a function to each of a list. The result is never nil, so that JSON has it as a list.
func convert[From, To any](list []From, each func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = each(item)
	}
	return converted
}
