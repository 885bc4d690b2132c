package projects

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

func (c *projectCall) decideConsent(ctx context.Context, in wire.ConsentRequest) (wire.ConsentDecided, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.ConsentDecided{}, err
	}
	if err := requiredOneOf("decision", &in.Decision, []string{wire.Agree, wire.Decline}); err != nil {
		return wire.ConsentDecided{}, err
	}
	if err := check.Paragraphs("note", &in.Note, wire.MaxText); err != nil {
		return wire.ConsentDecided{}, err
	}
	consent, err := c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return wire.ConsentDecided{}, err
	}
	state, words := wire.Agreed, "Agreed: an agent may work on "+ticket.Key+"."
	if in.Decision == wire.Decline {
		state, words = wire.Declined, "Declined: no agent may work on "+ticket.Key+"."
	}
	out := wire.ConsentDecided{Ticket: ticket.standing()}
	switch {
	case consent == nil:
		return out, wire.ErrConflict.New("%s needs no agreement now, so nothing was decided.", ticket.Key)
	case consent.State == state && (in.Note == "" || in.Note == consent.Note):
		out.Unchanged = true
		return out, nil
	case consent.State == state:
		return out, wire.ErrConflict.New("%s has already %s. Add your note as a comment.", consent.By, state)
	case state == wire.Agreed && in.Version == 0:
		return out, api.Invalid("version", "To agree, send the ticket's consent.version as you read it.")
	case state == wire.Agreed && in.Version != consent.Version:
		return out, wire.ErrConflict.New("%s was changed or decided after you looked. Read it again before you agree.", ticket.Key)
	}
	words = strings.TrimSpace(words + " " + in.Note)
	if err := c.saveConsent(ctx, ticket, state, words, in.Note); err != nil {
		return wire.ConsentDecided{}, err
	}
	out.Delivery, err = c.answerConsentRequests(ctx, ticket, words)
	if err != nil {
		return wire.ConsentDecided{}, err
	}
	return out, nil
}

// saveConsent also puts the decision in the ledger, which outlasts it.
func (c *projectCall) saveConsent(ctx context.Context, ticket *ticketState, state wire.ConsentState, words, note string) error {
	if _, err := c.appendEntry(ctx, ticket, wire.Entry{Type: wire.Moved, Content: shorten(words)}); err != nil {
		return err
	}
	action := "Agreed to an irreversible ticket"
	if state == wire.Declined {
		action = "Declined an irreversible ticket"
	}
	c.audit(ctx, action, ticket.Key)
	return postgres.Exec(ctx, c.db, "save the decision", `
		WITH versioned AS (UPDATE tickets SET consent_version = consent_version + 1 WHERE id = @ticket)
		INSERT INTO consents (ticket_id, state, author, note) VALUES (@ticket, @state, @author, @note)
		ON CONFLICT (ticket_id) DO UPDATE SET state = @state, author = @author, note = @note, decided_at = now()`,
		postgres.Args{"ticket": ticket.ID, "state": state, "author": c.author().Name, "note": note})
}

// followConsent follows a person's edit, which may have taken away a ticket's consent or its need for one.
func (c *projectCall) followConsent(ctx context.Context, ticket *ticketState, before *wire.Consent) error {
	after, err := c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return err
	}
	isUnderWay := ticket.AssigneeID != "" && ticket.Status != wire.InReview
	switch {
	case !allowsWork(before) && allowsWork(after):
		_, err := c.answerConsentRequests(ctx, ticket, noConsentNeeded(ticket))
		return err
	case allowsWork(before) && !allowsWork(after) && isUnderWay:
		return c.stopForConsent(ctx, ticket, after)
	}
	return nil
}

// stopForConsent tells a ticket's agent that it may not go on, and asks people unless they have declined.
func (c *projectCall) stopForConsent(ctx context.Context, ticket *ticketState, consent *wire.Consent) error {
	if consent.State == wire.Declined {
		_, err := c.answerConsentRequests(ctx, ticket, describeDecline(consent, ticket.Key))
		return err
	}
	text := ticket.Key + " now needs a person's agreement. They have been asked. Stop work on it until they decide."
	if _, err := c.answerConsentRequests(ctx, ticket, text); err != nil {
		return err
	}
	return c.insertConsentRequest(ctx, ticket, ticket.AssigneeID, ticket.Terminal)
}
