package projects

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Where a project requires consent, an agent works on an irreversible ticket only once a person has agreed to it as it reads.
// The trigger lapse_consent forgets a decision when the ticket's content changes, and an agreement also when it closes.

// maxConsentRequests is how many tickets one agent may wait for, since each request is urgent for several people.
const maxConsentRequests = 10

// findConsent is nil for a ticket that needs none.
func (c *projectCall) findConsent(ctx context.Context, ticket wire.Ticket) (*wire.Consent, error) {
	if !c.project.RequireConsent || ticket.RiskClass != wire.Irreversible || ticket.Status.Closed() {
		return nil, nil
	}
	return c.readConsent(ctx, ticket.ID)
}

// readConsent is nil unless the ticket is irreversible.
func (c *projectCall) readConsent(ctx context.Context, ticketID string) (*wire.Consent, error) {
	consent, err := postgres.Row[wire.Consent](ctx, c.db, "read the ticket's consent", `
		SELECT coalesce(d.state, 'undecided') AS state, t.consent_version AS version,
			coalesce(d.author, '') AS by, coalesce(d.note, '') AS note, d.decided_at AS at,
			ARRAY(
				SELECT DISTINCT (SELECT name FROM agents WHERE id = agent_id) FROM consent_requests WHERE ticket_id = @ticket ORDER BY 1
			) AS asked_by
		FROM tickets t LEFT JOIN consents d ON d.ticket_id = t.id WHERE t.id = @ticket AND t.risk_class = @irreversible`,
		postgres.Args{"ticket": ticketID, "irreversible": wire.Irreversible})
	if err != nil {
		return nil, postgres.IfMissing(err, nil)
	}
	return &consent, nil
}

// nextActionWithout is what to do about work under way that consent does not allow. A note says it once, and this for as long as it holds.
func nextActionWithout(consent *wire.Consent, ticketKey string) string {
	switch {
	case consent.State == wire.Declined:
		return "Do no more of " + ticketKey + ", and take another ticket. " + describeDecline(consent, ticketKey)
	case len(consent.AskedBy) > 0:
		return "Do no more of " + ticketKey + " until a person agrees. Their decision comes to you as a note."
	}
	return "Do no more of " + ticketKey + " until a person agrees. To ask them, begin it again with mesh_ticket_begin."
}

// nextActionOn is next, unless the caller's agent has a ticket in hand that consent does not allow. The ticket may be nil.
func (c *projectCall) nextActionOn(ctx context.Context, ticket *ticketState, next string) (string, error) {
	if ticket == nil || ticket.AssigneeID != c.agent.ID || ticket.Status == wire.InReview {
		return next, nil
	}
	consent, err := c.findConsent(ctx, ticket.Ticket)
	if err != nil {
		return "", err
	}
	if allowsWork(consent) {
		return next, nil
	}
	return nextActionWithout(consent, ticket.Key), nil
}

func allowsWork(consent *wire.Consent) bool { return consent == nil || consent.State == wire.Agreed }

// isWork reports whether an agent's move is work on a ticket. Stopping is not, and nor is approving what was handed in.
func isWork(from, to wire.Status) bool {
	isApproval := from == wire.InReview && to == wire.Done
	return !to.Waiting() && to != wire.Blocked && to != wire.Cancelled && !isApproval
}

// consentGate is checked wherever an agent takes a ticket, works on it or hands it in.
func (c *projectCall) consentGate(ctx context.Context, ticket *ticketState) error {
	consent, err := c.findConsent(ctx, ticket.loaded)
	if err != nil {
		return err
	}
	if allowsWork(consent) {
		return nil
	}
	if consent.State == wire.Declined {
		return errDeclined(consent, ticket.Key)
	}
	c.wantsConsent = ticket.ID
	refusal := wire.ErrConsentRequired.New("%s is irreversible, so a person must agree first. They have been asked.", ticket.Key)
	return withRecovery(refusal, "AWAIT_CONSENT", wire.GetContext.Spec,
		"Do none of its work yet, and do not retry. Take another ticket, or wait: their decision comes to you as a note.")
}

func errDeclined(consent *wire.Consent, ticketKey string) error {
	return withRecovery(wire.ErrConsentDeclined.New("%s", describeDecline(consent, ticketKey)), "PICK_ANOTHER", wire.Begin.Spec,
		"Do none of its work, and take another ticket. To make your case, use mesh_comment.")
}

// mayAddCriteria keeps an agent from undoing a decline, and an agreement from lapsing under work that has begun.
func (c *projectCall) mayAddCriteria(ctx context.Context, ticket *ticketState) error {
	if len(ticket.AcceptanceCriteria) == len(ticket.loaded.AcceptanceCriteria) || !c.project.RequireConsent {
		return nil
	}
	consent, err := c.readConsent(ctx, ticket.ID)
	if err != nil {
		return err
	}
	if consent != nil && consent.State == wire.Declined && !c.isPerson() {
		return errDeclined(consent, ticket.Key)
	}
	hasBegun := ticket.AssigneeID != "" && !ticket.Status.Waiting()
	// With none, the criteria gate would otherwise leave the agent no way on.
	if consent == nil || consent.State != wire.Agreed || !hasBegun || len(ticket.loaded.AcceptanceCriteria) == 0 {
		return nil
	}
	return withRecovery(wire.ErrConflict.New("%s agreed to %s as it reads, so no criteria can be added now.", consent.By, ticket.Key),
		"ASK_A_PERSON", wire.AddComment.Spec, "Propose them with mesh_comment. A person can edit the ticket.")
}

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

func describeDecline(consent *wire.Consent, ticketKey string) string {
	return strings.TrimSpace(consent.By + " declined to have an agent do " + ticketKey + ". " + consent.Note)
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

func noConsentNeeded(ticket *ticketState) string {
	return ticket.Key + " no longer needs a person's agreement."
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
