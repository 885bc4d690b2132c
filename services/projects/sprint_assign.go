package projects

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A ticket that waits is in the sprint backlog if it is in a sprint, and otherwise in the backlog. The table refuses anything else.

// backlog is the column in which a ticket waits. Statements that move many tickets use the SQL function backlog_of.
func (t *ticketState) backlog() wire.Status {
	if t.SprintID == nil {
		return wire.Backlog
	}
	return wire.SprintBacklog
}

func (t *ticketState) isInSprint(id string) bool {
	return t.SprintID != nil && strings.EqualFold(*t.SprintID, id)
}

// setSprint puts a ticket in a sprint, or with "" in none, and has its column follow.
func (c *projectCall) setSprint(ctx context.Context, ticket *ticketState, sprintID string) error {
	sprintID = strings.TrimSpace(sprintID)
	if sprintID == "" {
		ticket.SprintID = nil
	} else if !ticket.isInSprint(sprintID) {
		sprint, err := c.findOpenSprint(ctx, sprintID)
		if err != nil {
			return err
		}
		ticket.SprintID = &sprint.ID
	}
	if ticket.Status.Waiting() {
		ticket.Status = ticket.backlog()
	}
	return nil
}

// setSprintFromColumn has the sprint of a ticket that has moved follow its column.
func (c *projectCall) setSprintFromColumn(ctx context.Context, ticket *ticketState) error {
	switch {
	case ticket.Status == wire.Backlog:
		ticket.SprintID = nil
	case ticket.Status == wire.SprintBacklog && ticket.SprintID == nil:
		sprintID, err := c.currentSprintID(ctx)
		if err != nil {
			return err
		}
		ticket.SprintID = &sprintID
	}
	return nil
}

// currentSprintID is the active sprint's, or else the first planned one's. With neither, one is planned.
func (c *projectCall) currentSprintID(ctx context.Context) (string, error) {
	id, err := postgres.Value[string](ctx, c.db, "find the current sprint", `
		SELECT id FROM sprints WHERE project_id = @project AND status <> 'closed' ORDER BY status <> 'active', number LIMIT 1`,
		postgres.Args{"project": c.project.ID})
	if !postgres.Missing(err) {
		return id, err
	}
	if !c.hasScope(wire.WriteSprint) {
		return "", c.errLacksScope(wire.WriteSprint)
	}
	sprint, err := c.createSprint(ctx, wire.SprintRequest{})
	if err != nil {
		return "", err
	}
	return sprint.ID, nil
}

func (c *projectCall) assignSprint(ctx context.Context, in wire.AssignRequest) (wire.Assigned, error) {
	if !in.SprintID.Sent {
		return wire.Assigned{}, api.Invalid("sprintId", "Send a sprint's id, or null to take the ticket out of its sprint.")
	}
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.Assigned{}, err
	}
	onlyFrom := strings.TrimSpace(in.OnlyFrom)
	if onlyFrom == "" || ticket.isInSprint(onlyFrom) {
		if err := c.setSprint(ctx, ticket, in.SprintID.Value); err != nil {
			return wire.Assigned{}, err
		}
	}
	saved, err := c.saveIfChanged(ctx, ticket, "Changed a ticket's sprint")
	if err != nil {
		return wire.Assigned{}, err
	}
	return wire.Assigned{Ticket: ticket.standing(), SprintID: ticket.SprintID, Changed: !saved.Unchanged, Effect: saved.Effect}, nil
}
