package projects

import (
	"context"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// latestComments lists a ticket's, the newest first.
func (c *projectCall) latestComments(ctx context.Context, ticket *ticketState) ([]wire.Comment, error) {
	return postgres.Rows[wire.Comment](ctx, c.db, "list the ticket's comments", `
		SELECT id, author, text, created_at FROM comments WHERE ticket_id = @ticket ORDER BY created_at DESC LIMIT @limit`,
		postgres.Args{"ticket": ticket.ID, "limit": detailRows})
}

func (c *projectCall) addComment(ctx context.Context, in wire.CommentRequest) (wire.Comment, error) {
	ticket, err := c.findTicket(ctx, in.TicketID)
	if err != nil {
		return wire.Comment{}, err
	}
	if err := requiredText("text", &in.Text); err != nil {
		return wire.Comment{}, err
	}
	c.audit(ctx, "Commented on a ticket", ticket.Key)
	return c.insertComment(ctx, ticket, in.Text)
}

func (c *projectCall) insertComment(ctx context.Context, ticket *ticketState, text string) (wire.Comment, error) {
	return postgres.Row[wire.Comment](ctx, c.db, "add a comment", `
		INSERT INTO comments (ticket_id, author, text) VALUES (@ticket, @author, @text) RETURNING id, author, text, created_at`,
		postgres.Args{"ticket": ticket.ID, "author": c.author().Name, "text": text})
}
