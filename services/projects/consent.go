package projects

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Where a project requires consent, an agent works on an irreversible ticket only once a person has agreed to it as it reads.
// The trigger lapse_consent forgets a decision when the ticket's content changes, and an agreement also when it closes.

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

func describeDecline(consent *wire.Consent, ticketKey string) string {
	return strings.TrimSpace(consent.By + " declined to have an agent do " + ticketKey + ". " + consent.Note)
}
