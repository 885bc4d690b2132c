package projects

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// latestComments lists a ticket's, the newest first.
func (c *projectCall) latestComments(ctx context.Context, ticket *ticketState) ([]wire.Comment, error) {
	return postgres.Rows[wire.Comment](ctx, c.db, "list the ticket's comments", `
		SELECT id, author, by_agent, text, created_at,
			EXISTS (SELECT FROM notes WHERE comment_id = c.id AND NOT confirmed AND confirmed_by = '{}' OFFSET 0) AS unseen
		FROM comments c WHERE ticket_id = @ticket ORDER BY created_at DESC LIMIT @limit`,
		postgres.Args{"ticket": ticket.ID, "limit": detailRows})
}

func (c *projectCall) addComment(ctx context.Context, in wire.CommentRequest) (wire.Commented, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.Commented{}, err
	}
	if err := requiredText("text", &in.Text); err != nil {
		return wire.Commented{}, err
	}
	c.audit(ctx, "Commented on a ticket", ticket.Key)
	if c.isPerson() {
		return c.commentAsPerson(ctx, ticket, in)
	}
	return c.commentAsAgent(ctx, ticket, in)
}

// commentAsPerson reaches the ticket's agent, and any other that has raised something about the ticket.
func (c *projectCall) commentAsPerson(ctx context.Context, ticket *ticketState, in wire.CommentRequest) (wire.Commented, error) {
	if len(in.Seen) > 0 {
		return wire.Commented{}, api.Invalid("seen", "This comment is a person's, and only an agent has notes to confirm.")
	}
	recipients, err := postgres.Rows[noteRecipient](ctx, c.db, "list the agents that a comment reaches", `
		SELECT agent_id FROM open_items WHERE ticket_id = @ticket AND kind <> 'handoff'
		UNION SELECT agent_id FROM consent_requests WHERE ticket_id = @ticket
		UNION SELECT @assignee WHERE @assignee::uuid IS NOT NULL`,
		postgres.Args{"ticket": ticket.ID, "assignee": asID(ticket.AssigneeID)})
	if err != nil {
		return wire.Commented{}, err
	}
	comment, err := c.insertComment(ctx, ticket, in.Text)
	if err != nil {
		return wire.Commented{}, err
	}
	note := personsNote{kind: wire.CommentNote, ticket: ticket, commentID: comment.ID, text: in.Text}
	delivery, err := c.deliver(ctx, note, recipients...)
	if err != nil {
		return wire.Commented{}, err
	}
	return wire.Commented{Comment: comment, Delivery: delivery}, nil
}

// commentAsAgent reaches people alone, so that agents cannot keep each other awake.
func (c *projectCall) commentAsAgent(ctx context.Context, ticket *ticketState, in wire.CommentRequest) (wire.Commented, error) {
	if len(in.Seen) > 0 {
		if _, err := c.confirmNotes(ctx, wire.SeenRequest{Seen: in.Seen}); err != nil {
			return wire.Commented{}, err
		}
	}
	comment, err := c.insertComment(ctx, ticket, in.Text)
	if err != nil {
		return wire.Commented{}, err
	}
	return wire.Commented{Comment: comment}, nil
}

// insertComment stores a comment, and has the inbox follow: an agent's is an item, and a person's is an answer.
func (c *projectCall) insertComment(ctx context.Context, ticket *ticketState, text string) (wire.Comment, error) {
	comment, err := postgres.Row[wire.Comment](ctx, c.db, "add a comment", `
		INSERT INTO comments (ticket_id, author, by_agent, account_id, text)
		VALUES (@ticket, @author, @by_agent, CASE WHEN @by_agent THEN '' ELSE @account END, @text)
		RETURNING id, author, by_agent, text, created_at`,
		postgres.Args{"ticket": ticket.ID, "author": c.author().Name, "by_agent": !c.isPerson(), "account": c.Account, "text": text})
	if err != nil {
		return wire.Comment{}, err
	}
	if c.isPerson() {
		return comment, c.settleAnswered(ctx, ticket.ID, "")
	}
	return comment, c.raiseComment(ctx, ticket, text)
}
