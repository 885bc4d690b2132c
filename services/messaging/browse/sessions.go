package browse

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func checkStateFilter(in *wire.ParticipantsRequest) error {
	err := check.OneOf("state", &in.State, "", wire.Working, wire.Idle, wire.Waiting, wire.Offline, wire.Closed, wire.AnyState)
	if err != nil {
		return err
	}
	switch {
	case in.State == "" && in.Order == wire.ByState:
		return api.Invalid("order", "The order `state` is for a list of sessions that is filtered by `state`.")
	case in.State != "" && in.Presence != "":
		return api.Invalid("state", "Filter by `state` or by `presence`, not both.")
	}
	return nil
}

// listSessions reads one page of the sessions that machines report, and their total.
// An account has few enough of them, live or lately ended, to sort them all.
func listSessions(
	ctx context.Context, db postgres.DB, account string, in wire.ParticipantsRequest, page postgres.Page[time.Time],
) ([]sortedParticipant, int, error) {
	if in.Kind == wire.Standing {
		return nil, 0, nil
	}
	filter := postgres.Args{"account": account, "state": in.State, "words": fold.Patterns(check.Bare(in.Query))}
	// By state, those that work or idle share one time and so go by name, which keeps them in place from turn to turn.
	rows, err := postgres.Rows[sortedParticipant](ctx, db, "list reported sessions", `
		SELECT * FROM (
			SELECT id, (name_key || ' ' || id) COLLATE "C" AS sort_text, CASE @order
				WHEN 'name' THEN 'epoch'
				WHEN 'newest' THEN created_at
				WHEN 'last_read' THEN coalesce(last_read, 'epoch')
				WHEN 'last_send' THEN coalesce(last_send, 'epoch')
				WHEN 'activity' THEN greatest(last_read, last_send, state_since)
				ELSE CASE state
					WHEN 'ended' THEN state_since
					WHEN 'offline' THEN state_since + interval '8760000 hours'
					WHEN 'waiting' THEN '9000-01-01Z'
					ELSE '8000-01-01Z' END
				END AS sort_time
			FROM sessions_of(@account, @state, @words)
		) s
		WHERE sort_time < @before OR sort_time = @before AND sort_text > @after ORDER BY sort_time DESC, sort_text LIMIT @limit`,
		postgres.With(filter, postgres.Args{"order": in.Order, "before": page.After.Key, "after": page.After.ID, "limit": page.Fetch()}))
	if err != nil {
		return nil, 0, err
	}
	total, err := page.Total(ctx, db, len(rows), "count reported sessions", `
		SELECT count(*) FROM sessions_of(@account, @state, @words)`, filter)
	if err != nil {
		return nil, 0, err
	}
	return rows, total, nil
}
