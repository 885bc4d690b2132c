// Package audit keeps a service's log of who did what, through which credential, to which object.
// The tables are in postgres.Common, and a pool's own schema says whose entries it writes and reads.
package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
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
	return postgres.Exec(ctx, db, "record an audit entry", `
		WITH counted AS (
			INSERT INTO audit_totals AS totals VALUES (this_service(), @account, @app, 1)
			ON CONFLICT (service, account_id, app) DO UPDATE SET entries = totals.entries + 1
		)
		INSERT INTO audit_log (service, account_id, id, who, app, action, object, folded)
		VALUES (this_service(), @account, @id, @who, @app, @action, @object, @folded)
		RETURNING announce(@topic, @event, '')`,
		postgres.Args{
			"account": actor.Account, "id": id, "who": actor.Who, "app": actor.App, "action": act.Action, "object": act.Object,
			"folded": fold.Text(strings.Join([]string{actor.Who, actor.App, act.Action, act.Object}, " ")),
			"topic":  Topic(actor.Account), "event": api.EventAudit,
		})
}

// afterEveryID starts a log, which runs from its newest entry.
const afterEveryID = "z"

// Read answers a request for an account's log.
func Read(ctx context.Context, db postgres.DB, account string, in api.AuditRequest) (api.AuditLog, error) {
	in.Limit = cmp.Or(in.Limit, postgres.DefaultLimit)
	if err := check.Between("limit", in.Limit, 1, postgres.MaxLimit); err != nil {
		return api.AuditLog{}, err
	}
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil {
		return api.AuditLog{}, err
	}
	words := fold.Patterns(check.Bare(in.Query))
	log, err := postgres.Row[api.AuditLog](ctx, db, "count audit entries", `
		SELECT coalesce(array_agg(app ORDER BY app), '{}') AS apps,
			CASE WHEN cardinality(@words::text[]) = 0 THEN coalesce(sum(entries) FILTER (WHERE @app IN ('', app)), 0)
			ELSE (
				SELECT count(*) FROM audit_log
				WHERE service = this_service() AND account_id = @account AND @app IN ('', app) AND has_words(folded, @words)
			) END AS total
		FROM audit_totals WHERE service = this_service() AND account_id = @account`,
		postgres.Args{"account": account, "app": in.App, "words": words})
	if err != nil {
		return api.AuditLog{}, err
	}
	log.Entries, err = postgres.Rows[api.AuditEntry](ctx, db, "list audit entries", `
		SELECT id, at, who, app, action, object FROM audit_log
		WHERE service = this_service() AND account_id = @account AND @app IN ('', app) AND has_words(folded, @words) AND id < @before
		ORDER BY id DESC LIMIT @limit`,
		postgres.Args{"account": account, "app": in.App, "words": words, "before": cmp.Or(in.Before, afterEveryID), "limit": in.Limit})
	return log, err
}
