package inbox

import (
	"context"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *Service) set(ctx context.Context, c core.Caller, in wire.InboxSetRequest) (wire.InboxChanged, error) {
	if len(in.Items) == 0 || len(in.Items) > api.MaxPage {
		return wire.InboxChanged{}, api.Invalid("items", "Name 1 to %d items.", api.MaxPage)
	}
	state, err := checkState(in.State)
	if err != nil {
		return wire.InboxChanged{}, err
	}
	until, err := checkSnooze(state, in.Until)
	if err != nil {
		return wire.InboxChanged{}, err
	}
	ids := make([]string, len(in.Items))
	for i, id := range in.Items {
		ids[i] = cleanID(id)
	}
	out, err := postgres.Retrying(func() (wire.InboxChanged, error) {
		return postgres.Row[wire.InboxChanged](ctx, s.db, "change inbox items", `
			WITH changed AS (
				UPDATE inbox_items SET state = @state, snoozed_until = @until, alert_due = NULL
				WHERE account_id = @account AND id = ANY (@ids) AND coalesce(at <= @seen, true)
					AND (state, snoozed_until) IS DISTINCT FROM (@state, @until)
				RETURNING id
			)
			SELECT (SELECT count(*) FROM changed) AS changed,
				(SELECT count(*) FROM inbox_items WHERE account_id = @account AND id = ANY (@ids) AND at > @seen) AS newer`,
			postgres.Args{"account": c.Account, "ids": ids, "state": state, "until": until, "seen": in.Seen})
	})
	if err != nil {
		return wire.InboxChanged{}, err
	}
	out.Unchanged = out.Changed == 0
	return out, nil
}

// checkSnooze returns when a snooze ends, or nil for another state.
func checkSnooze(state api.InboxState, typed string) (*time.Time, error) {
	isGiven := strings.TrimSpace(typed) != ""
	if isGiven != (state == api.InboxSnoozed) {
		return nil, api.Invalid("until", "Send `until` with the state snoozed, and with no other.")
	}
	if !isGiven {
		return nil, nil
	}
	until, err := check.Time("until", typed)
	if err != nil {
		return nil, err
	}
	if wait := time.Until(*until); wait <= 0 || wait > wire.MaxSnoozeDays*24*time.Hour {
		return nil, api.Invalid("until", "A snooze ends in the next %d days.", wire.MaxSnoozeDays)
	}
	return until, nil
}

// EndSnoozes opens the items whose snooze is over, and has their people alerted again.
func (s *Service) EndSnoozes(ctx context.Context) error {
	return postgres.Exec(ctx, s.db, "end snoozes", `
		UPDATE inbox_items SET state = 'open', snoozed_until = NULL, alert_due = now() WHERE snoozed_until <= now()`, nil)
}
