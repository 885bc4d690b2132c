package projects

import (
	"cmp"
	"context"
	"time"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/zone"
)

const maxBurndownDays = 366

func (v *visit) burndown(ctx context.Context, in wire.BurndownRequest) (out wire.Burndown, err error) {
	sprint, err := v.sprint(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if sprint.StartedAt == nil {
		return out, wire.ErrConflict.New("%s has not started.", sprint.Name)
	}
	where, err := zone.Find("zone", in.Zone)
	if err != nil {
		return out, err
	}
	if out.Unit, out.Total = "points", sprint.Points; sprint.Points == 0 {
		out.Unit, out.Total = "tickets", sprint.Tickets
	}
	type finish struct {
		at     time.Time
		amount int
	}
	finished, err := postgres.Collect(ctx, v.db, func(f *finish) []any { return []any{&f.at, &f.amount} },
		`SELECT closed_at, CASE WHEN $2 THEN points ELSE 1 END FROM tickets WHERE sprint_id = $1 AND status = 'done' ORDER BY 1`, sprint.ID, sprint.Points > 0)

	// Days are compared as text, which no change of clocks can upset.
	dayOf := func(t time.Time) string { return t.In(where).Format(time.DateOnly) }
	today, left := dayOf(*cmp.Or(sprint.ClosedAt, new(time.Now()))), out.Total
	first, _ := time.Parse(time.DateOnly, dayOf(*sprint.StartedAt))
	for n := range maxBurndownDays {
		day := first.AddDate(0, 0, n).Format(time.DateOnly)
		if day > max(today, sprint.EndDate) {
			break
		}
		for ; len(finished) > 0 && dayOf(finished[0].at) <= day; finished = finished[1:] {
			left -= finished[0].amount
		}
		if out.Days = append(out.Days, day); day <= today {
			out.Remaining = append(out.Remaining, left)
		}
	}
	return out, err
}
