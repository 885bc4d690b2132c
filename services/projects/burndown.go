package projects

import (
	"context"
	"time"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
)

func (c *projectCall) getBurndown(ctx context.Context, in wire.BurndownRequest) (wire.Burndown, error) {
	sprint, err := c.findSprint(ctx, in.ID)
	if err != nil {
		return wire.Burndown{}, err
	}
	if sprint.StartedAt == nil {
		return wire.Burndown{}, wire.ErrConflict.New("%s has not started.", sprint.Name)
	}
	location, err := zone.Find("zone", in.Zone)
	if err != nil {
		return wire.Burndown{}, err
	}
	done, err := c.listDoneTickets(ctx, sprint)
	if err != nil {
		return wire.Burndown{}, err
	}
	return chartBurndown(sprint, done, location), nil
}

type doneTicket struct {
	ClosedAt time.Time
	Points   int
}

// listDoneTickets lists a sprint's from the first done to the last. A closed sprint's come from its record.
func (c *projectCall) listDoneTickets(ctx context.Context, sprint wire.Sprint) ([]doneTicket, error) {
	if sprint.Status == wire.Closed {
		return postgres.Rows[doneTicket](ctx, c.db, "list the sprint's recorded tickets", `
			SELECT closed_at, points FROM sprint_records WHERE sprint_id = @sprint AND outcome = 'done' ORDER BY closed_at`,
			postgres.Args{"sprint": sprint.ID})
	}
	return postgres.Rows[doneTicket](ctx, c.db, "list the sprint's finished tickets", `
		SELECT closed_at, points FROM tickets WHERE sprint_id = @sprint AND status = 'done' ORDER BY closed_at`,
		postgres.Args{"sprint": sprint.ID})
}

func chartBurndown(sprint wire.Sprint, done []doneTicket, location *time.Location) wire.Burndown {
	chart := wire.Burndown{Unit: "points", Total: sprint.Points}
	amountOf := func(ticket doneTicket) int { return ticket.Points }
	if sprint.Points == 0 {
		chart = wire.Burndown{Unit: "tickets", Total: sprint.Tickets}
		amountOf = func(doneTicket) int { return 1 }
	}

	// Days are compared as text, which no change of clocks can upset.
	dayOf := func(moment time.Time) string { return moment.In(location).Format(time.DateOnly) }
	firstDay, today := dayOf(*sprint.StartedAt), dayOf(time.Now())
	if sprint.ClosedAt != nil {
		today = dayOf(*sprint.ClosedAt)
	}
	// A sprint that was started late is measured against its plan, unless that would leave no room for the days that it ran.
	if sprint.StartDate != "" && sprint.EndDate != "" && daysBetween(sprint.StartDate, today) < maxSprintDays {
		firstDay = min(firstDay, sprint.StartDate)
	}
	days := min(daysBetween(firstDay, max(today, sprint.EndDate))+1, maxSprintDays)

	remaining := chart.Total
	for i := range days {
		day := parseDay(firstDay).AddDate(0, 0, i).Format(time.DateOnly)
		for len(done) > 0 && dayOf(done[0].ClosedAt) <= day {
			remaining -= amountOf(done[0])
			done = done[1:]
		}
		chart.Days = append(chart.Days, day)
		if day <= today {
			chart.Remaining = append(chart.Remaining, remaining)
		}
		if day <= sprint.EndDate {
			plannedDays := daysBetween(firstDay, sprint.EndDate)
			chart.EvenPace = append(chart.EvenPace, float64(chart.Total*(plannedDays-i))/float64(max(1, plannedDays)))
		}
	}
	return chart
}
