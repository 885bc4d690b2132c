package projects

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (c *projectCall) checkUpdate(in *wire.TicketUpdate) error {
	if err := c.checkStatus("status", &in.Status); err != nil {
		return err
	}
	if err := c.checkStatus("expectedStatus", &in.ExpectedStatus); err != nil {
		return err
	}
	if err := optionalOneOf("priority", &in.Priority, wire.Priorities); err != nil {
		return err
	}
	switch {
	case in.AssignToSelf && in.Unassign:
		return api.Invalid("unassign", "Send assignToSelf or unassign, not both.")
	case in.Status == "" && in.Priority == "" && !in.AssignToSelf && !in.Unassign:
		return api.Errorf(http.StatusBadRequest, "Send at least one of: status, priority, assignToSelf, unassign.")
	}
	return nil
}

func (c *projectCall) updateTicket(ctx context.Context, in wire.TicketUpdate) (wire.SavedTicket, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	if err := c.checkUpdate(&in); err != nil {
		return wire.SavedTicket{}, err
	}
	if in.ExpectedStatus != "" && ticket.Status != in.ExpectedStatus && ticket.Status != in.Status {
		return wire.SavedTicket{}, wire.ErrConflict.New("%s has meanwhile moved to %s. Look at it again before you move it.",
			ticket.Key, c.project.Words(ticket.Status))
	}
	if err := c.checkLatestHandoff(ctx, ticket, in.HandoffID); err != nil {
		return wire.SavedTicket{}, err
	}
	if in.AssignToSelf {
		if err := c.takeTicket(ctx, ticket); err != nil {
			return wire.SavedTicket{}, err
		}
	}
	if in.Status != "" && in.Status != ticket.Status {
		if err := c.requestMove(ctx, ticket, in.Status, in.ReviewHandoff); err != nil {
			return wire.SavedTicket{}, err
		}
	}
	if in.Unassign {
		if err := c.mayChange(ticket); err != nil {
			return wire.SavedTicket{}, err
		}
		ticket.unassign()
		if _, err := c.releaseTicketClaims(ctx, ticket); err != nil {
			return wire.SavedTicket{}, err
		}
	}
	ticket.Priority = cmp.Or(in.Priority, ticket.Priority)
	isSentBack := c.isPerson() && ticket.loaded.Status == wire.InReview && ticket.Status == wire.InProgress
	saved, err := c.saveIfChanged(ctx, ticket, "Updated a ticket")
	if err != nil {
		return wire.SavedTicket{}, err
	}
	if !isSentBack {
		return saved, nil
	}
	text := ticket.Key + " was moved back from review, with no note. Read it again, and ask with mesh_comment if nothing says why."
	saved.Delivery, err = c.deliverSendBack(ctx, ticket, "", text)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	return saved, nil
}

// takeTicket assigns a ticket to the caller's agent, if it may be worked on.
func (c *projectCall) takeTicket(ctx context.Context, ticket *ticketState) error {
	if err := readyGate(ticket); err != nil {
		return err
	}
	if err := c.loadAgent(ctx); err != nil {
		return err
	}
	if err := c.assignToCaller(ctx, ticket); err != nil {
		return err
	}
	if ticket.loaded.AssigneeID != "" {
		return nil
	}
	return c.consentGate(ctx, ticket)
}

// assignToCaller assigns a ticket to the caller's agent.
func (c *projectCall) assignToCaller(ctx context.Context, ticket *ticketState) error {
	if c.isHeldElsewhere(ticket) {
		return c.errHeldElsewhere(ticket)
	}
	if ticket.AssigneeID != "" {
		return nil
	}
	// Another terminal may have had the ticket before it was last put back.
	if c.isShared() {
		if err := c.replaceSessions(ctx, ticket); err != nil {
			return err
		}
	}
	ticket.assign(c.agent, c.session)
	return nil
}

// mayChange keeps an agent off another's ticket, unless it is there to coordinate.
func (c *projectCall) mayChange(ticket *ticketState) error {
	if c.isPerson() || c.agent.Role == wire.Orchestrator || !c.isHeldElsewhere(ticket) {
		return nil
	}
	return c.errHeldElsewhere(ticket)
}

func (c *projectCall) checkTransition(ticket *ticketState, to wire.Status) error {
	targets := c.project.Targets(ticket.Status)
	if slices.Contains(targets, to) {
		return nil
	}
	var words []string
	for _, target := range targets {
		words = append(words, c.project.Words(target))
	}
	return wire.ErrTransition.New("%s cannot move from %s to %s. It can move to: %s.",
		ticket.Key, c.project.Words(ticket.Status), c.project.Words(to), strings.Join(words, ", ")).
		With(wire.Details{ValidTargets: targets})
}

// mayMove checks the transitions, the ticket's readiness and the caller's role.
func (c *projectCall) mayMove(ticket *ticketState, to wire.Status) error {
	if err := c.checkTransition(ticket, to); err != nil {
		return err
	}
	if !to.Waiting() && to != wire.Cancelled {
		if err := readyGate(ticket); err != nil {
			return err
		}
	}
	switch {
	case ticket.Status == wire.InReview && to == wire.Done:
		return c.mayApprove(ticket)
	case ticket.Status == wire.InReview && c.agent.Role == wire.Evaluator:
		return nil
	}
	return c.mayChange(ticket)
}

// requestMove moves a ticket if the transitions, the caller's role and the review mode all allow it.
func (c *projectCall) requestMove(ctx context.Context, ticket *ticketState, to wire.Status, handoff *wire.ReviewHandoff) error {
	if err := c.mayMove(ticket, to); err != nil {
		return err
	}
	agentStartsWork := to == wire.InProgress && !c.isPerson()
	switch {
	case to == wire.InReview:
		if err := c.submitReviewHandoff(ctx, ticket, handoff); err != nil {
			return err
		}
	case agentStartsWork && ticket.Status == wire.InReview:
		to = ticket.reworkColumn()
	case agentStartsWork:
		if err := c.criteriaGate(ticket); err != nil {
			return err
		}
		if ticket.AssigneeID == "" && c.agent.Role == wire.Generator {
			if err := c.assignToCaller(ctx, ticket); err != nil {
				return err
			}
		}
	}
	if !c.isPerson() {
		if err := c.followAgentsMove(ctx, ticket, to); err != nil {
			return err
		}
	}
	return c.move(ctx, ticket, to, "Moved to "+c.project.Words(to))
}

// followAgentsMove brings in people where a move needs them: to unblock the ticket, or to agree to its work.
func (c *projectCall) followAgentsMove(ctx context.Context, ticket *ticketState, to wire.Status) error {
	switch {
	case to == wire.Blocked:
		return c.raiseBlockedTicket(ctx, ticket)
	case isWork(ticket.Status, to):
		return c.consentGate(ctx, ticket)
	}
	return nil
}

// move puts a ticket in a column, with all that follows from that. The caller saves it.
func (c *projectCall) move(ctx context.Context, ticket *ticketState, to wire.Status, remark string) error {
	entry, err := c.appendEntry(ctx, ticket, wire.Entry{Type: wire.Moved, Content: remark})
	if err != nil {
		return err
	}
	from := ticket.Status
	ticket.Status = to
	if to == wire.InProgress && (from.Waiting() || from == wire.InReview) {
		// A new round of work starts, for which nothing earlier counts.
		ticket.RoundFrom, ticket.BegunFrom = entry.Position, entry.Position
		ticket.HandoffRefused = false
		ticket.OwnWorkOf = ""
	}
	if to.Waiting() && !from.Waiting() {
		ticket.unassign()
		ticket.Acknowledged = false
		ticket.OwnWorkOf = ""
	}
	if err := c.setSprintFromColumn(ctx, ticket); err != nil {
		return err
	}
	if to.Closed() && c.isPerson() {
		if err := c.closeConsentRequests(ctx, ticket); err != nil {
			return err
		}
	}
	switch {
	case to.Waiting() || to.Closed() || to == wire.InReview:
		return c.stopWork(ctx, ticket)
	case from == wire.InReview:
		return c.restoreClaims(ctx, ticket)
	}
	return nil
}

// stopWork releases a ticket's files, and withdraws the notes about it. A comment or a decision stays until it is confirmed.
func (c *projectCall) stopWork(ctx context.Context, ticket *ticketState) error {
	if _, err := c.releaseTicketClaims(ctx, ticket); err != nil {
		return err
	}
	return postgres.Exec(ctx, c.db, "withdraw the ticket's notes", `
		DELETE FROM notes n USING agents a
		WHERE a.id = n.agent_id AND a.project_id = @project AND n.ticket_key = @ticket_key AND (n.confirmed OR n.kind = 'send_back')`,
		postgres.Args{"project": c.project.ID, "ticket_key": ticket.Key})
}
