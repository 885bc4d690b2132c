package postgres

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/jackc/pgx/v5"
)

// Args are a statement's named arguments, written @name in its SQL. A name that only one of the two has is an error.
type Args map[string]any

// With returns the arguments of both, for a statement that needs more than another does.
func With(args, more Args) Args {
	both := maps.Clone(args)
	maps.Copy(both, more)
	return both
}

// numbered is a statement with $1 in place of its first name, and so on.
type numbered struct {
	sql   string
	names []any
}

// statements holds a numbered for each text. No text has a user's words, so they are few.
var statements sync.Map

// RewriteQuery implements pgx.QueryRewriter. Left to itself, pgx would parse the statement each time that it runs.
func (a Args) RewriteQuery(ctx context.Context, conn *pgx.Conn, sql string, _ []any) (string, []any, error) {
	statement, err := a.number(ctx, conn, sql)
	if err != nil {
		return "", nil, err
	}
	values := make([]any, 0, len(a))
	for _, name := range statement.names {
		if value, given := a[name.(string)]; given {
			values = append(values, value)
		}
	}
	if len(values) != len(statement.names) || len(values) != len(a) {
		return "", nil, fmt.Errorf("the statement takes exactly the arguments %v", statement.names)
	}
	return statement.sql, values, nil
}

func (a Args) number(ctx context.Context, conn *pgx.Conn, sql string) (numbered, error) {
	if known, ok := statements.Load(sql); ok {
		return known.(numbered), nil
	}
	// With each name as its own value, the values come back as the names in order.
	names := pgx.StrictNamedArgs{}
	for name := range a {
		names[name] = name
	}
	rewritten, ordered, err := names.RewriteQuery(ctx, conn, sql, nil)
	if err != nil {
		return numbered{}, err
	}
	statement := numbered{sql: rewritten, names: ordered}
	statements.Store(sql, statement)
	return statement, nil
}
