package handlers

import (
	"cmp"
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

func (r *Request) ticket(ctx context.Context) (projects.Listing, projects.TicketDetail, error) {
	p, err := r.listing(ctx)
	t, ticketErr := projects.GetTicket.Do(ctx, r.project(), projects.TicketRequest{Key: r.Param("ticket"), IncludeComments: true})
	return p, t, cmp.Or(err, ticketErr)
}

// TicketShow shows a ticket, and all that a review needs.
func TicketShow(ctx context.Context, r *Request) (views.Page, error) {
	p, t, err := r.ticket(ctx)
	return projectPage(p.Project, t.Key+" "+t.Title, views.TicketPage(p, t, r.form(once()))), err
}

// TicketComment adds a comment.
func TicketComment(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.AddComment.Do(ctx, r.project(), projects.CommentRequest{TicketID: r.Param("ticket"), Text: r.Posted.Get("text"), Once: r.replay()})
	return Outcome{To: r.Path, Toast: "Comment added"}, err
}

func (r *Request) decideTicket(ctx context.Context, decision, done string) (Outcome, error) {
	t, err := projects.Review.Do(ctx, r.project(), projects.ReviewRequest{TicketID: r.Param("ticket"), Decision: decision, Note: r.Posted.Get("note"), HandoffID: r.Query.Get("handoff")})
	return r.stay(t.Key+done, "tickets", t.Key), err
}

// TicketApprove accepts the handoff that the page showed.
func TicketApprove(ctx context.Context, r *Request) (Outcome, error) {
	return r.decideTicket(ctx, projects.Approve, " is approved")
}

// TicketSendBackAsk asks for the note that the agent will get.
func TicketSendBackAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, t, err := r.ticket(ctx)
	f := r.form(nil)
	f.Action = views.WithQuery(f.Action, r.only("handoff"))
	return projectSheet("Send "+t.Key+" back", views.SendBackForm(f, p.Project, t.Ticket)), err
}

// TicketSendBack returns a ticket to its agent.
func TicketSendBack(ctx context.Context, r *Request) (Outcome, error) {
	return r.decideTicket(ctx, projects.SendBack, " is back in progress, with your note")
}
