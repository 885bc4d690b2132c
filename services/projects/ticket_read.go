package projects

import (
	"cmp"
	"context"
	"slices"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// detailRows is how many of its latest entries and comments come with a ticket.
const detailRows = 100

func (c *projectCall) getTicket(ctx context.Context, in wire.TicketRequest) (wire.TicketDetail, error) {
	ticket, err := c.findTicket(ctx, cmp.Or(strings.TrimSpace(in.Key), in.ID))
	if err != nil {
		return wire.TicketDetail{}, err
	}
	out := wire.TicketDetail{Ticket: ticket.Ticket, OwnWork: c.isOwnWork(ticket), SprintName: ticket.SprintName}
	if ticket.Draft {
		out.Missing = ticket.missingFields()
	}
	if c.isPerson() {
		if err := c.addDetailForPeople(ctx, ticket, &out); err != nil {
			return wire.TicketDetail{}, err
		}
	}
	out.Handoff, err = c.latestHandoff(ctx, ticket)
	if err != nil {
		return wire.TicketDetail{}, err
	}
	// What was handed in before is no evidence for work that has been taken up again.
	var report wire.Report
	if out.Handoff != nil && (ticket.Status == wire.InReview || ticket.Status == wire.Done) {
		report = out.Handoff.Report
	}
	out.Evidence, err = c.findEvidence(ctx, ticket, report)
	if err != nil {
		return wire.TicketDetail{}, err
	}
	out.Consent, err = c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return wire.TicketDetail{}, err
	}
	out.Claims, err = c.ticketClaims(ctx, ticket)
	if err != nil {
		return wire.TicketDetail{}, err
	}
	if in.IncludeLedger == nil || *in.IncludeLedger {
		out.Ledger, err = c.listEntries(ctx, ledgerFilter{ticketID: ticket.ID}, endOfLedger, detailRows)
		if err != nil {
			return wire.TicketDetail{}, err
		}
		slices.Reverse(out.Ledger)
	}
	if in.IncludeComments {
		out.Comments, err = c.latestComments(ctx, ticket)
		if err != nil {
			return wire.TicketDetail{}, err
		}
		slices.Reverse(out.Comments)
	}
	return out, nil
}

// addDetailForPeople adds what a ticket's page shows, and an agent has no use for.
func (c *projectCall) addDetailForPeople(ctx context.Context, ticket *ticketState, out *wire.TicketDetail) (err error) {
	out.Completion = ticket.Completion
	out.HoldsUp, err = c.listHeldUp(ctx, ticket)
	if err != nil {
		return err
	}
	out.SourceAuthor, err = postgres.Value[string](ctx, c.db, "name an imported ticket's author", `
		SELECT coalesce((SELECT author FROM ticket_origins WHERE ticket_id = @ticket), '')`, postgres.Args{"ticket": ticket.ID})
	if err != nil {
		return err
	}
	if ticket.AssigneeID == "" {
		return nil
	}
	out.AssigneePerson, err = postgres.Value[string](ctx, c.db, "name the person of a ticket's agent", `
		SELECT coalesce((SELECT name FROM members WHERE project_id = @project AND account_id = @account), '')`,
		postgres.Args{"project": c.project.ID, "account": ticket.AssigneeAccount})
	return err
}
