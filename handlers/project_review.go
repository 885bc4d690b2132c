package handlers

import (
	"cmp"
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ticketToChange loads the project and the ticket, for a form that a viewer may not send.
func (r *Request) ticketToChange(ctx context.Context) (projects.Listing, projects.TicketDetail, error) {
	p, err := r.listingFor(ctx, projects.Member)
	if err != nil {
		return p, projects.TicketDetail{}, err
	}
	t, err := projects.GetTicket.Do(ctx, r.project(), projects.TicketRequest{Key: r.Param("ticket"), IncludeLedger: new(false)})
	return p, t, err
}

// TicketShow shows a ticket, and all that a review needs.
func TicketShow(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	if err != nil {
		return views.Page{}, err
	}
	t, err := projects.GetTicket.Do(ctx, r.project(), projects.TicketRequest{Key: r.Param("ticket"), IncludeComments: true})
	return projectPage(p.Project, t.Key+" "+t.Title, views.TicketPage(p, t, r.form(once()))), err
}

// TicketComment adds a comment.
func TicketComment(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.AddComment.Do(ctx, r.project(), projects.CommentRequest{TicketID: r.Param("ticket"), Text: r.Posted.Get("text"), Once: r.replay()})
	return Outcome{To: r.Path, Toast: "Comment added"}, err
}

func (r *Request) decideTicket(ctx context.Context, decision string) (projects.SavedTicket, error) {
	return projects.Review.Do(ctx, r.project(), projects.ReviewRequest{
		TicketID: r.Param("ticket"), Decision: decision, Note: r.Posted.Get("note"), HandoffID: r.Query.Get("handoff"),
	})
}

// TicketApprove accepts the handoff that the page showed.
func TicketApprove(ctx context.Context, r *Request) (Outcome, error) {
	t, err := r.decideTicket(ctx, projects.Approve)
	return r.stay(t.Key+told(t.Effect, " is approved", " was already approved"), "tickets", t.Key), err
}

// TicketSendBackAsk asks for the note that the agent will get.
func TicketSendBackAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, t, err := r.ticketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Send " + t.Key + " back"
	if t.Status != projects.InReview && r.Refusal == nil {
		return r.tooLate(title, t.Key+" is not waiting for review.", "tickets", t.Key), nil
	}
	f := r.form(nil)
	f.Action = views.WithQuery(f.Action, url.Values{"handoff": {r.seenHandoff(t)}})
	return projectSheet(title, views.SendBackForm(f, p.Project, t.Ticket)), nil
}

// seenHandoff is the handoff that a form about a ticket in review decides. A refusal does not replace it with one that was never shown.
func (r *Request) seenHandoff(t projects.TicketDetail) string {
	if t.Status != projects.InReview || t.Handoff == nil {
		return r.Query.Get("handoff")
	}
	return cmp.Or(r.Query.Get("handoff"), t.Handoff.ID)
}

// TicketSendBack returns a ticket to its agent.
func TicketSendBack(ctx context.Context, r *Request) (Outcome, error) {
	t, err := r.decideTicket(ctx, projects.SendBack)
	done := " is back in progress, with your note"
	if t.Status.Waiting() {
		done = " waits for another agent, with your note"
	}
	return r.stay(t.Key+told(t.Effect, done, " was already sent back with this note"), "tickets", t.Key), err
}
