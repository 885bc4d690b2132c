package projects

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// closeSprint writes down how each ticket stood, so that nothing done to them afterwards changes the sprint's figures.
func (c *projectCall) closeSprint(ctx context.Context, in wire.CloseRequest) (wire.SavedSprint, error) {
	sprint, err := c.findSprint(ctx, in.ID)
	if err != nil {
		return wire.SavedSprint{}, err
	}
	if sprint.Status == wire.Closed {
		return wire.SavedSprint{Sprint: sprint, Effect: api.Effect{Unchanged: true}}, nil
	}
	if sprint.Status != wire.Active {
		return wire.SavedSprint{}, wire.ErrConflict.New("%s has not started.", sprint.Name)
	}
	if in.CarryTo != "" {
		next, err := c.findOpenSprint(ctx, in.CarryTo)
		if err != nil {
			return wire.SavedSprint{}, err
		}
		if next.ID == sprint.ID {
			return wire.SavedSprint{}, api.Invalid("carryTo", "Unfinished tickets must go to another sprint.")
		}
		sprint.CarriedTo = next.ID
	}
	closedAt, err := postgres.Value[time.Time](ctx, c.db, "close the sprint", `
		WITH recorded AS (
			INSERT INTO sprint_records (sprint_id, position, ticket_id, outcome, points, closed_at)
			SELECT @sprint, position, id, CASE WHEN closed_at IS NULL THEN 'carried' ELSE status END, points, closed_at
			FROM tickets WHERE sprint_id = @sprint
		), carried AS (
			UPDATE tickets SET sprint_id = @carry_to,
				status = CASE WHEN status = 'sprint_backlog' THEN backlog_of(@carry_to) ELSE status END
			WHERE sprint_id = @sprint AND closed_at IS NULL
		)
		UPDATE sprints SET status = 'closed', closed_at = now(), carried_to = @carry_to,
			done_tickets = @done_tickets, done_points = @done_points, carried_tickets = @carried_tickets, carried_points = @carried_points
		WHERE id = @sprint RETURNING closed_at`,
		postgres.Args{
			"sprint": sprint.ID, "carry_to": asID(sprint.CarriedTo), "done_tickets": sprint.TicketsDone, "done_points": sprint.PointsDone,
			"carried_tickets": sprint.Tickets - sprint.TicketsDone, "carried_points": sprint.Points - sprint.PointsDone,
		})
	if err != nil {
		return wire.SavedSprint{}, err
	}
	sprint.Status, sprint.ClosedAt = wire.Closed, &closedAt
	c.audit(ctx, "Closed a sprint", sprint.Name)
	return wire.SavedSprint{Sprint: sprint}, nil
}

// recordRow is a ticket as it is now, with how its sprint recorded it.
type recordRow struct {
	cardRow
	Outcome          wire.Status
	RecordedPoints   int
	RecordedPosition int64
}

func (r recordRow) toWire() wire.Recorded {
	r.Points, r.Position = r.RecordedPoints, r.RecordedPosition
	return wire.Recorded{Card: r.Card, Outcome: r.Outcome}
}

func (c *projectCall) getSprintRecord(ctx context.Context, in wire.RecordRequest) (wire.Record, error) {
	page, err := postgres.NewPage[int64](in.Paging, 0)
	if err != nil {
		return wire.Record{}, err
	}
	sprint, err := c.findSprint(ctx, in.ID)
	if err != nil {
		return wire.Record{}, err
	}
	if sprint.Status != wire.Closed {
		return wire.Record{}, wire.ErrConflict.New("%s is not closed. The board lists its tickets.", sprint.Name)
	}
	listed, err := postgres.Row[struct{ Total, Carried int }](ctx, c.db, "count the sprint's tickets", `
		SELECT count(*) AS total, count(*) FILTER (WHERE outcome = 'carried') AS carried FROM sprint_records WHERE sprint_id = @sprint`,
		postgres.Args{"sprint": sprint.ID})
	if err != nil {
		return wire.Record{}, err
	}
	rows, err := postgres.Rows[recordRow](ctx, c.db, "list the sprint's tickets", `
		SELECT card.*, r.outcome, r.points AS recorded_points, r.position AS recorded_position
		FROM sprint_records r JOIN matching_cards(@project) card ON card.id = r.ticket_id
		WHERE r.sprint_id = @sprint AND r.position > @after ORDER BY r.position LIMIT @limit`,
		postgres.Args{"project": c.project.ID, "sprint": sprint.ID, "after": page.After.Key, "limit": page.Fetch()})
	if err != nil {
		return wire.Record{}, err
	}
	rows, next := postgres.Cut(page, rows, func(row recordRow) (int64, string) { return row.RecordedPosition, "" })
	return wire.Record{
		Tickets:  convert(rows, recordRow.toWire),
		Total:    listed.Total,
		Unlisted: sprint.Tickets - sprint.TicketsDone - listed.Carried,
		More:     moreAfter(next),
	}, nil
}
