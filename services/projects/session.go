package projects

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// A session, here, is an agent's work on one ticket. Beginning the ticket gives its sessionId.
//
// All of a person's signed-in tools share one agent, in any number of terminals. So each of that agent's sessions belongs to a
// terminal, which is known by its connection, or by giving the id of one of its sessions.

// sessionIDIn is the sessionId that a request gives, if it has a place for one.
func sessionIDIn(request any) string {
	var id string
	switch in := request.(type) {
	case wire.ContextRequest:
		id = in.SessionID
	case wire.BeginRequest:
		id = in.SessionID
	case wire.TicketUpdate:
		id = in.SessionID
	case wire.AcknowledgeRequest:
		id = in.SessionID
	case wire.EntryRequest:
		id = in.SessionID
	case wire.CommentRequest:
		id = in.SessionID
	case wire.SeenRequest:
		id = in.SessionID
	case wire.HandoffRequest:
		id = in.SessionID
	}
	return strings.TrimSpace(id)
}

// isShared reports whether the caller's agent may be at work in several terminals.
func (c *projectCall) isShared() bool { return c.agent.Platform == wire.OAuth }

// isOwn reports whether an agent's work in a terminal is the caller's. Work that is in no terminal is all the agent's.
func (c *projectCall) isOwn(agentID, terminal string) bool {
	return agentID == c.agent.ID && (terminal == "" || terminal == c.terminal)
}

// isHeldElsewhere reports whether another agent has a ticket, or another terminal while it is open.
func (c *projectCall) isHeldElsewhere(ticket *ticketState) bool {
	if ticket.AssigneeID == "" || ticket.AssigneeID == c.agent.ID && ticket.Status.Closed() {
		return false
	}
	return !c.isOwn(ticket.AssigneeID, ticket.Terminal)
}

// mayTakeOver reports whether the caller and a ticket's agent are both one person's AI tools.
func (c *projectCall) mayTakeOver(ticket *ticketState) bool {
	return c.agent.Platform != wire.Paired && ticket.AssigneePlatform != wire.Paired && ticket.AssigneeAccount == c.Account
}

// errHeldElsewhere says who has a ticket, and how to get it if the caller can.
func (c *projectCall) errHeldElsewhere(ticket *ticketState) error {
	if !c.mayTakeOver(ticket) || ticket.Status.Closed() {
		return wire.ErrConflict.New("%s is held by %s. Pick another ticket.", ticket.Key, ticket.Assignee)
	}
	if c.lostTicketID == ticket.ID {
		return errTakenOver(ticket.Key)
	}
	holder := "another session of your person's (" + ticket.Assignee + ")"
	hint := "Pick another ticket. If your person wants you to carry this one on, " + takeOverHint
	if ticket.AssigneeID == c.agent.ID {
		holder = "another session under this sign-in"
		hint = "If you began it, send your sessionId. Otherwise pick another ticket. " +
			"If you never got the sessionId, or your person wants you to carry the ticket on, " + takeOverHint
	}
	state := "last called " + describeAge(time.Since(ticket.LastCall)) + " ago"
	if ticket.AssigneeDormant {
		state, hint = "has ended", "To carry it on, "+takeOverHint
	}
	return withRecovery(wire.ErrConflict.New("%s is held by %s, which %s.", ticket.Key, holder, state), "TAKE_OVER", wire.Begin.Spec, hint)
}

const takeOverHint = "call mesh_ticket_begin with takeOver: true."

func describeAge(age time.Duration) string {
	switch {
	case age < 2*time.Minute:
		return "moments"
	case age < 2*time.Hour:
		return fmt.Sprintf("%d minutes", age/time.Minute)
	default:
		return fmt.Sprintf("%d hours", age/time.Hour)
	}
}

func takenOver(ticketKey string) string {
	return "Another session took over " + ticketKey + ". Stop work on it, and edit none of its files."
}

func errTakenOver(ticketKey string) error {
	return withRecovery(wire.ErrConflict.New("%s", takenOver(ticketKey)), "PICK_ANOTHER", wire.Begin.Spec,
		"Tell your person, and pick another ticket.")
}

// takeOver gives the caller a ticket that another of their person's sessions has, if they mean it. The ticket's files are released.
func (c *projectCall) takeOver(ctx context.Context, ticket *ticketState, onPurpose bool) error {
	if !onPurpose {
		return c.errHeldElsewhere(ticket)
	}
	if !c.mayTakeOver(ticket) {
		return wire.ErrConflict.New("%s is held by %s, and takeOver works only between one person's own sessions. Pick another ticket.",
			ticket.Key, ticket.Assignee)
	}
	suspended, err := postgres.Value[bool](ctx, c.db, "check the holder for a suspension", `
		SELECT suspension <> '' FROM agents WHERE id = @holder`, postgres.Args{"holder": ticket.AssigneeID})
	if err != nil {
		return err
	}
	// A terminal gets a new session by clearing its conversation, which must not undo a suspension.
	if suspended {
		return wire.ErrConflict.New("%s is held by %s, which is suspended. Tell your person, who can move the ticket back to its backlog.",
			ticket.Key, ticket.Assignee)
	}
	if _, err := c.releaseTicketClaims(ctx, ticket); err != nil {
		return err
	}
	if err := c.replaceSessions(ctx, ticket); err != nil {
		return err
	}
	// A session that takes a ticket back must not go on being told that it lost it. What people said is news to the new holder.
	c.hasNotes = true
	err = postgres.Exec(ctx, c.db, "pass on the ticket's notes", `
		WITH outdated AS (DELETE FROM notes WHERE agent_id = @agent AND agent_id <> @holder AND ticket_key = @ticket_key)
		UPDATE notes SET agent_id = @agent, confirmed = kind = 'notice', confirmed_by = '{}'
		WHERE agent_id = @holder AND ticket_key = @ticket_key`,
		postgres.Args{"agent": c.agent.ID, "holder": ticket.AssigneeID, "ticket_key": ticket.Key})
	if err != nil {
		return err
	}
	// A terminal of the shared agent learns it from its sessionId. A note would reach all of them.
	if ticket.AssigneePlatform == wire.Plugin {
		if err := c.leaveNotice(ctx, ticket.AssigneeID, ticket.Key, takenOver(ticket.Key)); err != nil {
			return err
		}
	}
	ticket.assign(c.agent, c.session)
	return nil
}

// replaceSessions ends the session of a ticket's assignee, and any that the caller's agent has on it in another terminal.
func (c *projectCall) replaceSessions(ctx context.Context, ticket *ticketState) error {
	return postgres.Exec(ctx, c.db, "end the ticket's other sessions", `
		UPDATE sessions SET replaced_at = now()
		WHERE agent_id IN (@agent, @holder) AND ticket_id = @ticket AND replaced_at IS NULL
			AND (agent_id, terminal) <> (@agent, @terminal)`,
		postgres.Args{"agent": c.agent.ID, "holder": asID(ticket.AssigneeID), "ticket": ticket.ID, "terminal": c.terminal})
}

// startSession returns the agent's session on a ticket, and sets the ticket's BegunFrom and the caller's terminal.
// Beginning again, to claim more or after a lost answer, carries on the same session.
func (c *projectCall) startSession(ctx context.Context, ticket *ticketState) (string, error) {
	type startedSession struct {
		ID          string
		LatestEntry int64
	}
	id, terminal := secret.NewID("sess_"), ""
	if c.isShared() {
		terminal = cmp.Or(c.terminal, id)
	}
	session, err := postgres.Row[startedSession](ctx, c.db, "start a session", `
		INSERT INTO sessions (id, agent_id, ticket_id, terminal, last_call)
		VALUES (@id, @agent, @ticket, @terminal, CASE WHEN @terminal <> '' THEN now() END)
		ON CONFLICT (agent_id, ticket_id) WHERE replaced_at IS NULL DO UPDATE SET last_call = excluded.last_call
		RETURNING id, (SELECT max(position) FROM ledger WHERE ticket_id = @ticket) AS latest_entry`,
		postgres.Args{"id": id, "agent": c.agent.ID, "ticket": ticket.ID, "terminal": terminal})
	if err != nil {
		return "", err
	}
	ticket.BegunFrom, c.terminal = session.LatestEntry, terminal
	return session.ID, nil
}

// findSessionTicket checks that the sessionId is the caller's, and loads the ticket named, or else the session's.
// A machine's session needs none.
func (c *projectCall) findSessionTicket(ctx context.Context, namedTicket string) (*ticketState, error) {
	namedTicket = strings.TrimSpace(namedTicket)
	if c.session != "" && c.sessionID == "" {
		return c.findNamedOrActiveTicket(ctx, namedTicket)
	}
	type foundSession struct {
		TicketID, TicketKey string
		Replaced            bool
	}
	session, err := postgres.Row[foundSession](ctx, c.db, "find a session", `
		SELECT s.ticket_id, t.key AS ticket_key, s.replaced_at IS NOT NULL AS replaced
		FROM sessions s JOIN tickets t ON t.id = s.ticket_id WHERE s.id = @id AND s.agent_id = @agent`,
		postgres.Args{"id": c.sessionID, "agent": c.agent.ID})
	if postgres.Missing(err) {
		return nil, withRecovery(api.Invalid("sessionId", "The sessionId must be one that you got by beginning a ticket."),
			"BEGIN_TICKET", wire.Begin.Spec, "mesh_status gives your active ticket's session, and mesh_ticket_begin starts one.")
	}
	if err != nil {
		return nil, err
	}
	if session.Replaced {
		return nil, errTakenOver(session.TicketKey)
	}
	return c.findTicket(ctx, cmp.Or(namedTicket, session.TicketID))
}

func (c *projectCall) findNamedOrActiveTicket(ctx context.Context, namedTicket string) (*ticketState, error) {
	if namedTicket != "" {
		return c.findTicket(ctx, namedTicket)
	}
	tickets, err := postgres.Row[struct{ ActiveID, LostKey string }](ctx, c.db, "find the active ticket", `
		SELECT coalesce(a.ticket_id::text, '') AS active_id, coalesce((
			SELECT t.key FROM sessions s JOIN tickets t ON t.id = s.ticket_id
			WHERE s.agent_id = a.id AND s.replaced_at > now() - interval '1 day' AND t.assignee_id <> a.id AND t.closed_at IS NULL
			ORDER BY s.replaced_at DESC LIMIT 1
		), '') AS lost_key
		FROM agent_work a WHERE a.id = @agent`,
		postgres.Args{"agent": c.agent.ID})
	if err != nil {
		return nil, err
	}
	switch {
	case tickets.ActiveID != "":
		return c.findTicket(ctx, tickets.ActiveID)
	case tickets.LostKey != "":
		return nil, errTakenOver(tickets.LostKey)
	}
	return nil, withRecovery(api.Invalid("ticketId", "You have no ticket in progress."),
		"BEGIN_TICKET", wire.Begin.Spec, "Begin one with mesh_ticket_begin, or name one in ticketId.")
}
