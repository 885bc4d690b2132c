package projects

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Blockers, alerts and comments are raised here, as rows of open_items. Triggers raise handoffs and requests for consent,
// settle whatever a ticket's move settles, and keep each person's inbox in step: see migrations/010_inbox.sql.

// alertsPerDay is how many items one agent's alerts make in a day. Any more are folded into the last, unless they are critical.
const alertsPerDay = 5

// openItem is something that the caller's agent needs of people.
type openItem struct {
	kind     api.InboxKind
	subject  string
	ticketID string
	people   []string
	text     string
	urgent   bool
}

// raise opens an item, or gives news of one.
func (c *projectCall) raise(ctx context.Context, item openItem) error {
	return postgres.Exec(ctx, c.db, "raise an inbox item", `
		INSERT INTO open_items AS item (kind, subject, project_id, ticket_id, agent_id, people, text, urgent)
		VALUES (@kind, @subject, @project, @ticket, @agent, @people, @text, @urgent)
		ON CONFLICT (kind, subject) DO UPDATE SET
			ticket_id = excluded.ticket_id, agent_id = excluded.agent_id, people = excluded.people, text = excluded.text,
			urgent = item.urgent OR excluded.urgent, raised = item.raised + 1, at = excluded.at`,
		postgres.Args{
			"kind": item.kind, "subject": item.subject, "project": c.project.ID, "ticket": asID(item.ticketID), "agent": c.agent.ID,
			"people": item.people, "text": item.text, "urgent": item.urgent,
		})
}

// followEntry raises or settles what a new entry calls for. Its ticket may be nil.
func (c *projectCall) followEntry(ctx context.Context, ticket *ticketState, entry wire.Entry) error {
	switch entry.Type {
	case wire.Blocker:
		return c.raiseBlocker(ctx, ticket, entry.Content)
	case wire.Alert:
		return c.raiseAlert(ctx, ticket, entry)
	case wire.Progress, wire.Tested, wire.Changed:
		return c.settleBlockers(ctx, ticket)
	}
	return nil
}

// settleBlockers follows an agent's sign of work. It settles the agent's own, and any of a ticket that it has, unless that is in blocked.
func (c *projectCall) settleBlockers(ctx context.Context, ticket *ticketState) error {
	subjects, isAssignee := []string{c.agent.ID}, false
	if ticket != nil && ticket.Status != wire.Blocked {
		subjects, isAssignee = append(subjects, ticket.ID), ticket.AssigneeID == c.agent.ID
	}
	return postgres.Exec(ctx, c.db, "settle the agent's blockers", `
		DELETE FROM open_items WHERE kind = 'blocker' AND subject = ANY (@subjects::uuid[]) AND (agent_id = @agent OR @is_assignee)`,
		postgres.Args{"subjects": subjects, "agent": c.agent.ID, "is_assignee": isAssignee})
}

func (c *projectCall) raiseBlocker(ctx context.Context, ticket *ticketState, text string) error {
	item := openItem{kind: api.InboxBlocker, subject: c.agent.ID, people: []string{c.Account}, text: text}
	if ticket != nil {
		if ticket.Status.Closed() {
			return nil
		}
		item.subject, item.ticketID, item.people = ticket.ID, ticket.ID, append(item.people, ticket.AssigneeAccount)
	}
	return c.raise(ctx, item)
}

// raiseBlockedTicket explains a move to blocked, which has no words, by the round's latest entry that could.
func (c *projectCall) raiseBlockedTicket(ctx context.Context, ticket *ticketState) error {
	text, err := postgres.Value[string](ctx, c.db, "find what blocks the ticket", `
		SELECT coalesce((
			SELECT content FROM ledger WHERE ticket_id = @ticket AND position > @round_from AND type IN ('BLOCKED', 'ALERT')
			ORDER BY position DESC LIMIT 1
		), '')`,
		postgres.Args{"ticket": ticket.ID, "round_from": ticket.RoundFrom})
	if err != nil {
		return err
	}
	return c.raiseBlocker(ctx, ticket, text)
}

// raiseAlert takes an alert with no severity as urgent, since a tool cannot give one even for a leaked secret.
func (c *projectCall) raiseAlert(ctx context.Context, ticket *ticketState, entry wire.Entry) error {
	severity := entry.Payload.Severity
	if severity == wire.Info {
		return nil
	}
	item := openItem{
		kind: api.InboxAlert, subject: entry.ID, people: []string{c.Account}, text: entry.Content, urgent: severity != wire.Warning,
	}
	if ticket != nil {
		item.ticketID = ticket.ID
	}
	recent, err := postgres.Values[string](ctx, c.db, "list the agent's recent alerts", `
		SELECT subject FROM open_items WHERE agent_id = @agent AND kind = 'alert' AND at > now() - interval '1 day' ORDER BY at DESC`,
		postgres.Args{"agent": c.agent.ID})
	if err != nil {
		return err
	}
	if len(recent) >= alertsPerDay && severity != wire.Critical {
		item.subject = recent[0]
	}
	return c.raise(ctx, item)
}

// raiseComment gives an agent's comment to the people who have written on its ticket or to the agent, or else to its own person.
func (c *projectCall) raiseComment(ctx context.Context, ticket *ticketState, text string) error {
	people, err := postgres.Values[string](ctx, c.db, "list the people whom a comment answers", `
		SELECT account_id FROM members WHERE project_id = @project AND role <> 'viewer' AND account_id IN (
			(SELECT account_id FROM comments WHERE ticket_id = @ticket AND NOT by_agent ORDER BY created_at DESC LIMIT @limit)
			UNION ALL
			SELECT author_id FROM notes WHERE agent_id = @agent AND ticket_key IN ('', @ticket_key)
		)`,
		postgres.Args{"project": c.project.ID, "ticket": ticket.ID, "ticket_key": ticket.Key, "agent": c.agent.ID, "limit": detailRows})
	if err != nil {
		return err
	}
	if len(people) == 0 {
		people = []string{c.Account}
	}
	return c.raise(ctx, openItem{kind: api.InboxComment, subject: ticket.ID, ticketID: ticket.ID, people: people, text: text})
}

// settleAnswered settles what a person answers by writing on a ticket or to an agent. The other id is empty.
// An agent's comment stays for the others whom it answers, and a suspended agent's alerts until it is reinstated.
func (c *projectCall) settleAnswered(ctx context.Context, ticketID, agentID string) error {
	return postgres.Exec(ctx, c.db, "settle the items that were answered", `
		WITH read AS (
			UPDATE open_items SET people = array_remove(people, @account)
			WHERE (ticket_id = @ticket OR agent_id = @agent) AND kind = 'comment' AND @account = ANY (people)
		)
		DELETE FROM open_items i WHERE (ticket_id = @ticket OR agent_id = @agent) AND (
			kind = 'blocker' OR kind = 'alert' AND NOT EXISTS (SELECT FROM agents WHERE id = i.agent_id AND suspension <> '' OFFSET 0)
		)`,
		postgres.Args{"ticket": asID(ticketID), "agent": asID(agentID), "account": c.Account})
}

// settleAlerts settles those of an agent that a person has reinstated or ended.
func (c *projectCall) settleAlerts(ctx context.Context, agentID string) error {
	return postgres.Exec(ctx, c.db, "settle the agent's alerts", `DELETE FROM open_items WHERE agent_id = @agent AND kind = 'alert'`,
		postgres.Args{"agent": agentID})
}
