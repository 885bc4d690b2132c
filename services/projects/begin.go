package projects

import (
	"cmp"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

func (c *projectCall) begin(ctx context.Context, in wire.BeginRequest) (wire.Begun, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.Begun{}, err
	}
	if err := checkFiles("files", &in.Files, 1, maxClaimsAtOnce); err != nil {
		return wire.Begun{}, err
	}
	if ticket.Status != wire.InProgress {
		if err := c.checkTransition(ticket, wire.InProgress); err != nil {
			return wire.Begun{}, err
		}
	}
	// A clash over files is reported before one over the ticket, because it lists more.
	if err := c.claimFiles(ctx, ticket, in.Files); err != nil {
		return wire.Begun{}, err
	}
	if err := c.assignToCaller(ticket); err != nil {
		return wire.Begun{}, err
	}
	if in.AcknowledgeCriteria && len(ticket.AcceptanceCriteria) > 0 {
		ticket.Acknowledged = true
	}
	if err := c.criteriaGate(ticket); err != nil {
		return wire.Begun{}, err
	}
	if err := c.move(ctx, ticket, wire.InProgress, shorten("Began, claiming "+strings.Join(in.Files, ", "))); err != nil {
		return wire.Begun{}, err
	}
	ticket.addClaimedFiles(in.Files)
	ticket.addWorkedBy(c.agent.ID)
	sessionID, err := c.startSession(ctx, ticket)
	if err != nil {
		return wire.Begun{}, err
	}
	if err := c.saveTicket(ctx, ticket, "Began a ticket"); err != nil {
		return wire.Begun{}, err
	}
	nextAction := "Log PROGRESS with mesh_ledger_add as you work on " + ticket.Key +
		". Then run its verificationCommand, log that as TESTED, and call mesh_handoff."
	return wire.Begun{Ticket: ticket.standing(), SessionID: sessionID, NextAction: nextAction}, nil
}

// startSession returns the agent's session on a ticket, and sets the ticket's BegunFrom.
// Beginning again, to claim more or after a lost answer, carries on the same session.
func (c *projectCall) startSession(ctx context.Context, ticket *ticketState) (string, error) {
	type startedSession struct {
		ID          string
		LatestEntry int64
	}
	session, err := postgres.Row[startedSession](ctx, c.db, "start a session", `
		INSERT INTO sessions (id, agent_id, ticket_id) VALUES (@id, @agent, @ticket)
		ON CONFLICT (agent_id, ticket_id) DO UPDATE SET id = sessions.id
		RETURNING id, (SELECT max(position) FROM ledger WHERE ticket_id = @ticket) AS latest_entry`,
		postgres.Args{"id": secret.NewID("sess_"), "agent": c.agent.ID, "ticket": ticket.ID})
	if err != nil {
		return "", err
	}
	ticket.BegunFrom = session.LatestEntry
	return session.ID, nil
}

// findSessionTicket checks that a session is the caller's, and loads the ticket named, or else the session's.
func (c *projectCall) findSessionTicket(ctx context.Context, sessionID, namedTicket string) (*ticketState, error) {
	ticketID, err := postgres.Value[string](ctx, c.db, "find a session", `
		SELECT ticket_id FROM sessions WHERE id = @id AND agent_id = @agent`,
		postgres.Args{"id": strings.TrimSpace(sessionID), "agent": c.agent.ID})
	if postgres.Missing(err) {
		return nil, withRecovery(api.Invalid("sessionId", "The sessionId must be one that you got by beginning a ticket."),
			"BEGIN_TICKET", wire.Begin.Spec, "mesh_status gives your active ticket's session, and mesh_ticket_begin starts one.")
	}
	if err != nil {
		return nil, err
	}
	return c.findTicket(ctx, cmp.Or(strings.TrimSpace(namedTicket), ticketID))
}
