package projects

import (
	"cmp"
	"context"
	"fmt"
	"time"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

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
	finished, err := v.finishes(ctx, sprint)
	if err != nil {
		return out, fmt.Errorf("list the sprint's finished tickets: %w", err)
	}

	// Days are compared as text, which no change of clocks can upset.
	dayOf := func(t time.Time) string { return t.In(where).Format(time.DateOnly) }
	today, left := dayOf(*cmp.Or(sprint.ClosedAt, new(time.Now()))), out.Total
	first := dayOf(*sprint.StartedAt)
	// A sprint that was started late is measured against its plan, unless that would leave no room for the days that it ran.
	if sprint.StartDate != "" && sprint.EndDate != "" && daysBetween(sprint.StartDate, today) < maxSprintDays {
		first = min(first, sprint.StartDate)
	}
	start, _ := time.Parse(time.DateOnly, first)
	for n := range min(daysBetween(first, max(today, sprint.EndDate))+1, maxSprintDays) {
		day := start.AddDate(0, 0, n).Format(time.DateOnly)
		for ; len(finished) > 0 && dayOf(finished[0].at) <= day; finished = finished[1:] {
			left -= finished[0].amount
		}
		out.Days = append(out.Days, day)
		if day <= today {
			out.Remaining = append(out.Remaining, left)
		}
		if day <= sprint.EndDate {
			length := daysBetween(first, sprint.EndDate)
			out.EvenPace = append(out.EvenPace, float64(out.Total*(length-n))/float64(max(1, length)))
		}
	}
	return out, nil
}

// finish is a ticket that was done, in the burn-down's unit.
type finish struct {
	at     time.Time
	amount int
}

// finishes lists a sprint's in order: from its record, once it has one.
func (v *visit) finishes(ctx context.Context, sprint wire.Sprint) ([]finish, error) {
	sql := `SELECT closed_at, CASE WHEN $2 THEN points ELSE 1 END FROM tickets WHERE sprint_id = $1 AND status = 'done' ORDER BY 1`
	if sprint.Status == wire.Closed {
		sql = `SELECT closed_at, CASE WHEN $2 THEN points ELSE 1 END
			FROM sprint_records WHERE sprint_id = $1 AND outcome = 'done' ORDER BY 1`
	}
	return postgres.Collect(ctx, v.db, func(f *finish) []any { return []any{&f.at, &f.amount} }, sql, sprint.ID, sprint.Points > 0)
}
