// Package audit keeps a service's log of who did what, through which credential, to which object.
//
// Each service's schema has two tables of its own:
//
//	CREATE TABLE audit (account_id text, id text COLLATE "C", at timestamptz DEFAULT now(),
//	    who text, app text, action text, object text, folded text, PRIMARY KEY (account_id, id));
//	CREATE TABLE audit_counts (account_id text, app text, entries bigint, PRIMARY KEY (account_id, app));
package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// Actor is who an entry is about.
type Actor struct {
	// Account is whose log takes the entry.
	Account, Who, App string
}

// Act is what a call did.
type Act struct{ Action, Object string }

type notesKey struct{}

// Note says what the running call did. It is recorded if the call succeeds. Neither part may hold a message's words.
func Note(ctx context.Context, action, object string) {
	if act, ok := ctx.Value(notesKey{}).(*Act); ok {
		*act = Act{action, object}
	}
}

// Watch returns a context under which Note fills in the returned act.
func Watch(ctx context.Context) (context.Context, *Act) {
	act := &Act{}
	return context.WithValue(ctx, notesKey{}, act), act
}

// Topic is where new entries of an account are announced.
func Topic(account string) string { return "audit:" + account }

// Record adds an entry.
func Record(ctx context.Context, db postgres.DB, actor Actor, act Act) error {
	id := fmt.Sprintf("%014x%.6s", time.Now().UnixMicro(), rand.Text())
	_, err := db.Exec(ctx, `
		WITH counted AS (INSERT INTO audit_counts AS c VALUES ($1, $4, 1) ON CONFLICT (account_id, app) DO UPDATE SET entries = c.entries + 1)
		INSERT INTO audit (account_id, id, who, app, action, object, folded) VALUES ($1, $2, $3, $4, $5, $6, $7)
		RETURNING `+postgres.AnnounceSQL("$8::text", api.EventAudit, "''"),
		actor.Account, id, actor.Who, actor.App, act.Action, act.Object,
		fold.Text(strings.Join([]string{actor.Who, actor.App, act.Action, act.Object}, " ")), Topic(actor.Account))
	return err
}

// Read answers a request for an account's log.
func Read(ctx context.Context, db postgres.DB, account string, in api.AuditRequest) (out api.AuditLog, err error) {
	in.Limit = cmp.Or(in.Limit, postgres.DefaultLimit)
	if err := cmp.Or(check.Between("limit", in.Limit, 1, postgres.MaxLimit), check.Line("query", &in.Query, fold.MaxQuery)); err != nil {
		return out, err
	}
	matching := `$2 IN ('', app) AND ` + fold.HoldsSQL("folded", "$3")
	args := []any{account, in.App, fold.Patterns(check.Bare(in.Query))}
	err = db.QueryRow(ctx, `
		SELECT CASE WHEN cardinality($3::text[]) > 0 THEN (SELECT count(*) FROM audit WHERE account_id = $1 AND `+matching+`)
			ELSE coalesce(sum(entries) FILTER (WHERE $2 IN ('', app)), 0) END, coalesce(array_agg(app ORDER BY app), '{}')
		FROM audit_counts WHERE account_id = $1`, args...).Scan(&out.Total, &out.Apps)
	if err != nil {
		return out, err
	}
	out.Entries, err = postgres.Collect(ctx, db, func(e *api.AuditEntry) []any { return []any{&e.ID, &e.At, &e.Who, &e.App, &e.Action, &e.Object} }, `
		SELECT id, at, who, app, action, object FROM audit WHERE account_id = $1 AND `+matching+` AND id < $4 ORDER BY id DESC LIMIT $5`,
		append(args, cmp.Or(in.Before, "z"), in.Limit)...)
	return out, err
}
