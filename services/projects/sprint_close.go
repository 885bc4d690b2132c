package projects

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// closeSprint writes down how each ticket stood, so that nothing done to them afterwards changes the sprint's figures.
func (v *visit) closeSprint(ctx context.Context, in wire.CloseRequest) (out wire.SavedSprint, err error) {
	if out.Sprint, err = v.sprint(ctx, in.ID); err != nil {
		return out, err
	}
	if out.Unchanged = out.Status == wire.Closed; out.Unchanged {
		return out, nil
	}
	if out.Status != wire.Active {
		return out, wire.ErrConflict.New("%s has not started.", out.Name)
	}
	if in.CarryTo != "" {
		next, err := v.openSprint(ctx, in.CarryTo)
		if err != nil {
			return out, err
		}
		if next.ID == out.ID {
			return out, api.Invalid("carryTo", "Unfinished tickets must go to another sprint.")
		}
		out.CarriedTo = next.ID
	}
	err = v.db.QueryRow(ctx, `
		WITH recorded AS (
			INSERT INTO sprint_records (sprint_id, position, ticket_id, outcome, points, closed_at)
			SELECT $1, position, id, CASE WHEN closed_at IS NULL THEN 'carried' ELSE status END, points, closed_at
			FROM tickets WHERE sprint_id = $1),
		carried AS (
			UPDATE tickets SET sprint_id = $2,
				status = CASE WHEN $2::uuid IS NULL AND status = 'sprint_backlog' THEN 'backlog' ELSE status END
			WHERE sprint_id = $1 AND closed_at IS NULL)
		UPDATE sprints SET status = 'closed', closed_at = now(), carried_to = $2,
			done_tickets = $3, done_points = $4, carried_tickets = $5, carried_points = $6
		WHERE id = $1 RETURNING status, closed_at`,
		out.ID, asID(out.CarriedTo), out.TicketsDone, out.PointsDone, out.Tickets-out.TicketsDone, out.Points-out.PointsDone,
	).Scan(&out.Status, &out.ClosedAt)
	if err != nil {
		return out, fmt.Errorf("close the sprint: %w", err)
	}
	v.note(ctx, "Closed a sprint", out.Name)
	return out, nil
}

func (v *visit) record(ctx context.Context, in wire.RecordRequest) (out wire.Record, err error) {
	page, err := postgres.NewPage[int64](in.Paging, 0)
	if err != nil {
		return out, err
	}
	sprint, err := v.sprint(ctx, in.ID)
	if err != nil {
		return out, err
	}
	if sprint.Status != wire.Closed {
		return out, wire.ErrConflict.New("%s is not closed. The board lists its tickets.", sprint.Name)
	}
	var carried int
	err = v.db.QueryRow(ctx, `SELECT count(*), count(*) FILTER (WHERE outcome = 'carried') FROM sprint_records WHERE sprint_id = $1`,
		sprint.ID).Scan(&out.Total, &carried)
	if err != nil {
		return out, fmt.Errorf("count the sprint's tickets: %w", err)
	}
	out.Unlisted = sprint.Tickets - sprint.TicketsDone - carried
	// The record's points and position are scanned last, and so replace the ticket's present ones.
	rows, err := postgres.Collect(ctx, v.db, func(r *wire.Recorded) []any {
		return append(cardTargets(&r.Card), &r.Outcome, &r.Points, &r.Position)
	}, `SELECT `+cardColumns+`, r.outcome, r.points, r.position FROM sprint_records r JOIN tickets t ON t.id = r.ticket_id
		WHERE r.sprint_id = $1 AND r.position > $2 ORDER BY r.position LIMIT $3`, sprint.ID, page.After.Key, page.Fetch())
	if err != nil {
		return out, fmt.Errorf("list the sprint's tickets: %w", err)
	}
	rows, next := postgres.Cut(page, rows, func(r wire.Recorded) (int64, string) { return cardPosition(r.Card) })
	out.Tickets, out.More = rows, more(next)
	return out, nil
}
