package projects

import (
	"cmp"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
)

// A ticket that waits is in the sprint backlog if it is in a sprint, and otherwise in the backlog. The table refuses anything else.

// backlog is the column in which a ticket waits.
func (t *ticket) backlog() wire.Status {
	if t.SprintID == nil {
		return wire.Backlog
	}
	return wire.SprintBacklog
}

// placeInSprint puts a ticket in a sprint, or with "" in none, and has its column follow.
func (v *visit) placeInSprint(ctx context.Context, t *ticket, id string) error {
	switch id = strings.ToLower(strings.TrimSpace(id)); id {
	case *cmp.Or(t.SprintID, new("")):
	case "":
		t.SprintID = nil
	default:
		sprint, err := v.openSprint(ctx, id)
		if err != nil {
			return err
		}
		t.SprintID = &sprint.ID
	}
	if t.Status.Waiting() {
		t.Status = t.backlog()
	}
	return nil
}

// followColumn has the sprint of a ticket that has moved follow its column.
func (v *visit) followColumn(ctx context.Context, t *ticket) error {
	switch {
	case t.Status == wire.Backlog:
		t.SprintID = nil
	case t.Status == wire.SprintBacklog && t.SprintID == nil:
		sprint, err := v.currentSprint(ctx)
		if err != nil {
			return err
		}
		t.SprintID = &sprint.ID
	}
	return nil
}

// currentSprint is the active sprint, or else the first planned one. With neither, one is planned.
func (v *visit) currentSprint(ctx context.Context) (wire.Sprint, error) {
	open, err := v.sprintsWhere(ctx, `status <> 'closed'`)
	if err != nil {
		return wire.Sprint{}, err
	}
	if len(open) > 0 {
		return open[0], nil
	}
	if !v.holds(wire.WriteSprint) {
		return wire.Sprint{}, v.lacks(wire.WriteSprint)
	}
	return v.createSprint(ctx, wire.SprintRequest{})
}

func (v *visit) assignSprint(ctx context.Context, in wire.AssignRequest) (out wire.Assigned, err error) {
	if !in.SprintID.Sent {
		return out, api.Invalid("sprintId", "Send a sprint's id, or null to take the ticket out of its sprint.")
	}
	t, err := v.ticket(ctx, in.TicketID)
	if err != nil {
		return out, err
	}
	if from := strings.TrimSpace(in.OnlyFrom); from == "" || (t.SprintID != nil && strings.EqualFold(from, *t.SprintID)) {
		if err := v.placeInSprint(ctx, t, in.SprintID.Value); err != nil {
			return out, err
		}
	}
	saved, err := v.saveIfChanged(ctx, t, "Changed a ticket's sprint")
	return wire.Assigned{Ticket: t.standing(), SprintID: t.SprintID, Changed: !saved.Unchanged, Effect: saved.Effect}, err
}
