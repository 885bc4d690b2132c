package projects

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// isOwnWork reports whether the review mode keeps the caller from approving. An agent's work is never its person's.
func (c *projectCall) isOwnWork(ticket *ticketState) bool {
	switch {
	case c.project.ReviewMode == wire.Light:
		return false
	case c.isPerson():
		return ticket.OwnWorkOf == c.Account
	}
	return slices.Contains(ticket.WorkedBy, c.agent.ID)
}

func (c *projectCall) mayApprove(ticket *ticketState) error {
	awaitReview := func(refusal *api.Error) error {
		return withRecovery(refusal, "AWAIT_REVIEW", wire.GetContext.Spec, "Leave it in review, and take another ticket.")
	}
	if c.isOwnWork(ticket) {
		return awaitReview(wire.ErrSelfApproval.New("You worked on %s, and under %s review someone else must approve it.",
			ticket.Key, c.project.ReviewMode))
	}
	if c.isPerson() || c.project.ReviewMode == wire.Light || c.agent.Role == wire.Evaluator || c.agent.Role == wire.Orchestrator {
		return nil
	}
	return awaitReview(api.Errorf(http.StatusForbidden,
		"A person, an evaluator or an orchestrator approves work, and your role is %s.", c.agent.Role))
}

// checkLatestHandoff refuses a decision about any handoff but the latest, if the caller says which it saw.
func (c *projectCall) checkLatestHandoff(ctx context.Context, ticket *ticketState, seen string) error {
	seen = strings.TrimSpace(seen)
	if seen == "" {
		return nil
	}
	latest, err := c.latestHandoff(ctx, ticket)
	if err != nil {
		return err
	}
	if latest == nil || !strings.EqualFold(latest.ID, seen) {
		return wire.ErrConflict.New("%s was handed in again after you looked. Read the new handoff first.", ticket.Key)
	}
	return nil
}

// reworkColumn is where a ticket goes when it is sent back. If its agent is gone, it waits for another.
func (t *ticketState) reworkColumn() wire.Status {
	if t.AssigneeID == "" && t.OwnWorkOf == "" {
		return t.backlog()
	}
	return wire.InProgress
}

func checkReview(in *wire.ReviewRequest) error {
	if err := requiredOneOf("decision", &in.Decision, []string{wire.Approve, wire.SendBack}); err != nil {
		return err
	}
	if in.Decision == wire.SendBack {
		return requiredText("note", &in.Note)
	}
	return check.Paragraphs("note", &in.Note, wire.MaxText)
}

func (c *projectCall) review(ctx context.Context, in wire.ReviewRequest) (wire.SavedTicket, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	if err := checkReview(&in); err != nil {
		return wire.SavedTicket{}, err
	}
	if err := c.checkLatestHandoff(ctx, ticket, in.HandoffID); err != nil {
		return wire.SavedTicket{}, err
	}
	if ticket.Status != wire.InReview {
		return c.decidedAlready(ctx, ticket, in)
	}
	if in.Decision == wire.SendBack {
		return c.sendBack(ctx, ticket, in.Note)
	}
	return c.approve(ctx, ticket, in.Note)
}

func (c *projectCall) approve(ctx context.Context, ticket *ticketState, note string) (wire.SavedTicket, error) {
	if err := c.mayApprove(ticket); err != nil {
		return wire.SavedTicket{}, err
	}
	if err := c.move(ctx, ticket, wire.Done, "Approved"); err != nil {
		return wire.SavedTicket{}, err
	}
	saved, err := c.saveIfChanged(ctx, ticket, "Approved a ticket")
	if err != nil {
		return wire.SavedTicket{}, err
	}
	if note == "" {
		return saved, nil
	}
	commented, err := c.commentAsPerson(ctx, ticket, wire.CommentRequest{Text: note})
	if err != nil {
		return wire.SavedTicket{}, err
	}
	saved.Delivery = commented.Delivery
	return saved, nil
}

func (c *projectCall) sendBack(ctx context.Context, ticket *ticketState, note string) (wire.SavedTicket, error) {
	comment, err := c.insertComment(ctx, ticket, note)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	// The ledger holds the note too, for any other agent that takes the ticket over.
	if err := c.move(ctx, ticket, ticket.reworkColumn(), shorten("Sent back: "+note)); err != nil {
		return wire.SavedTicket{}, err
	}
	saved, err := c.saveIfChanged(ctx, ticket, "Sent a ticket back")
	if err != nil {
		return wire.SavedTicket{}, err
	}
	saved.Delivery, err = c.deliverSendBack(ctx, ticket, comment.ID, note)
	if err != nil {
		return wire.SavedTicket{}, err
	}
	return saved, nil
}

// deliverSendBack wakes the agent of a ticket that a person has returned from review. Its consent may have gone while it was there.
func (c *projectCall) deliverSendBack(ctx context.Context, ticket *ticketState, commentID, text string) (wire.Delivery, error) {
	if ticket.AssigneeID == "" {
		return wire.Delivery{}, nil
	}
	note := personsNote{kind: wire.SendBackNote, ticket: ticket, commentID: commentID, text: text}
	delivery, err := c.deliver(ctx, note, noteRecipient{AgentID: ticket.AssigneeID})
	if err != nil {
		return wire.Delivery{}, err
	}
	consent, err := c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return wire.Delivery{}, err
	}
	if allowsWork(consent) {
		return delivery, nil
	}
	if err := c.stopForConsent(ctx, ticket, consent); err != nil {
		return wire.Delivery{}, err
	}
	return delivery, nil
}

// decidedAlready refuses a review of a ticket that has left review, unless it went that very way with that very note.
func (c *projectCall) decidedAlready(ctx context.Context, ticket *ticketState, in wire.ReviewRequest) (wire.SavedTicket, error) {
	approvedAgain := in.Decision == wire.Approve && ticket.Status == wire.Done
	sentBackAgain := in.Decision == wire.SendBack && !ticket.Status.Closed()
	isRepeat := approvedAgain || sentBackAgain
	if isRepeat && in.Note != "" {
		var err error
		isRepeat, err = postgres.Value[bool](ctx, c.db, "look for the review's note", `
			SELECT EXISTS (
				SELECT FROM comments
				WHERE ticket_id = @ticket AND NOT by_agent AND text = @note
					AND created_at >= (SELECT created_at FROM latest_handoff(@ticket))
			)`,
			postgres.Args{"ticket": ticket.ID, "note": in.Note})
		if err != nil {
			return wire.SavedTicket{}, err
		}
	}
	if !isRepeat {
		return wire.SavedTicket{}, wire.ErrConflict.New("%s is no longer waiting for review: it is now in the column %s.",
			ticket.Key, c.project.Words(ticket.Status))
	}
	return c.savedTicket(ticket, api.Effect{Unchanged: true}), nil
}
