package projects

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// maxConsentRequests is how many tickets one agent may wait for, since each request is urgent for several people.
const maxConsentRequests = 10

// askForConsent records the request of a call that consentGate refused, after that call has been undone.
func (c *projectCall) askForConsent(ctx context.Context, tx pgx.Tx, needs requirement) error {
	if err := c.lockAndAuthorise(ctx, tx, needs); err != nil {
		return err
	}
	ticket, err := c.findTicket(ctx, c.wantsConsent)
	if err != nil {
		return err
	}
	consent, err := c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return err
	}
	// The agent must not wait for a decision that has been made since its call.
	if consent == nil || consent.State != wire.Undecided {
		return wire.ErrConflict.New("%s changed while you called. Try again.", ticket.Key)
	}
	others, err := postgres.Value[int](ctx, tx, "count the agent's requests for consent", `
		SELECT count(DISTINCT ticket_id) FROM consent_requests WHERE agent_id = @agent AND ticket_id <> @ticket`,
		postgres.Args{"agent": c.agent.ID, "ticket": ticket.ID})
	if err != nil {
		return err
	}
	if others >= maxConsentRequests {
		refusal := wire.ErrConsentRequired.New("%s is irreversible, so a person must agree first. "+
			"Nobody was asked, since you already wait for %d decisions.", ticket.Key, others)
		return withRecovery(refusal, "AWAIT_CONSENT", wire.GetContext.Spec, "Do none of its work. Try again once one of those has come.")
	}
	if err := c.insertConsentRequest(ctx, ticket, c.agent.ID, c.terminal); err != nil {
		return err
	}
	return announceToMembers(ctx, tx, c.project.ID, wire.EventWork)
}

// insertConsentRequest also brings back an item that was marked as done, since the agent is told that the people have been asked.
// That sends no alert, or an agent that keeps trying would keep sending them.
func (c *projectCall) insertConsentRequest(ctx context.Context, ticket *ticketState, agentID, terminal string) error {
	return postgres.Exec(ctx, c.db, "ask for consent", `
		WITH reopened AS (
			UPDATE inbox_items SET state = 'open', alert_due = NULL
			WHERE kind = 'consent' AND subject = @ticket::uuid::text AND state = 'done'
		)
		INSERT INTO consent_requests (ticket_id, agent_id, terminal) VALUES (@ticket, @agent, @terminal) ON CONFLICT DO NOTHING`,
		postgres.Args{"ticket": ticket.ID, "agent": agentID, "terminal": terminal})
}

// answerConsentRequests tells the agents that asked, and the one that has the ticket. It replaces what they were told before.
func (c *projectCall) answerConsentRequests(ctx context.Context, ticket *ticketState, text string) (wire.Delivery, error) {
	recipients, err := postgres.Rows[noteRecipient](ctx, c.db, "take the ticket's requests for consent", `
		WITH asked AS (
			DELETE FROM consent_requests WHERE ticket_id = @ticket RETURNING agent_id, terminal
		), told AS (
			DELETE FROM notes WHERE ticket_id = @ticket AND kind = 'consent' RETURNING agent_id, terminal
		)
		SELECT agent_id, terminal FROM (TABLE asked UNION TABLE told) waiting WHERE agent_id IS DISTINCT FROM @assignee
		UNION SELECT @assignee, '' WHERE @assignee::uuid IS NOT NULL`,
		postgres.Args{"ticket": ticket.ID, "assignee": asID(ticket.AssigneeID)})
	if err != nil {
		return wire.Delivery{}, err
	}
	return c.deliver(ctx, personsNote{kind: wire.ConsentNote, ticket: ticket, text: text}, recipients...)
}

// closeConsentRequests tells the agents that wait for a decision that a person has closed the ticket in place of one.
func (c *projectCall) closeConsentRequests(ctx context.Context, ticket *ticketState) error {
	if ticket.RiskClass != wire.Irreversible {
		return nil
	}
	recipients, err := postgres.Rows[noteRecipient](ctx, c.db, "close the ticket's requests for consent", `
		DELETE FROM consent_requests WHERE ticket_id = @ticket RETURNING agent_id, terminal`,
		postgres.Args{"ticket": ticket.ID})
	if err != nil {
		return err
	}
	text := ticket.Key + " is " + string(ticket.Status) + ". Do none of its work, and wait no longer for a decision."
	_, err = c.deliver(ctx, personsNote{kind: wire.ConsentNote, ticket: ticket, text: text}, recipients...)
	return err
}

// dropConsentRequests answers them all, in a project that has stopped requiring consent.
func (c *projectCall) dropConsentRequests(ctx context.Context) error {
	ticketIDs, err := postgres.Values[string](ctx, c.db, "list the tickets that wait for consent", `
		SELECT subject FROM open_items WHERE project_id = @project AND kind = 'consent'`,
		postgres.Args{"project": c.project.ID})
	if err != nil {
		return err
	}
	for _, id := range ticketIDs {
		ticket, err := c.findTicket(ctx, id)
		if err != nil {
			return err
		}
		if _, err := c.answerConsentRequests(ctx, ticket, noConsentNeeded(ticket)); err != nil {
			return err
		}
	}
	return nil
}

func noConsentNeeded(ticket *ticketState) string {
	return ticket.Key + " no longer needs a person's agreement."
}
