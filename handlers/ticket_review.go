package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// TicketApprove accepts the handoff that the page showed.
func TicketApprove(ctx context.Context, r *Request) (Outcome, error) {
	ticket, err := r.reviewTicket(ctx, projects.Approve)
	if err != nil {
		return Outcome{}, err
	}
	toast := ticket.Key + doneOrAlready(ticket.Effect, " is approved", " was already approved")
	return r.stayInProject(ticket.Toast(toast), "tickets", ticket.Key), nil
}

// TicketSendBackForm asks for the note that the agent will get.
func TicketSendBackForm(ctx context.Context, r *Request) (views.Page, error) {
	project, ticket, err := r.loadTicketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Send " + ticket.Key + " back"
	if ticket.Status != projects.InReview && r.Refusal == nil {
		return wrongStateDialog(title, ticket.Key+" is not waiting for review.", r.projectPath("tickets", ticket.Key)), nil
	}
	form := r.form(nil)
	form.Action = views.WithQuery(form.Action, url.Values{"handoff": {r.seenHandoff(ticket)}})
	return dialog(views.Projects, title, views.TicketSendBackForm(form, project.Project, ticket.Ticket)), nil
}

// TicketSendBack returns a ticket to its agent.
func TicketSendBack(ctx context.Context, r *Request) (Outcome, error) {
	ticket, err := r.reviewTicket(ctx, projects.SendBack)
	if err != nil {
		return Outcome{}, err
	}
	done := " is back in progress, with your note"
	if ticket.Status.Waiting() {
		done = " waits for another agent, with your note"
	}
	toast := ticket.Key + doneOrAlready(ticket.Effect, done, " was already sent back with this note")
	return r.stayInProject(ticket.Toast(toast), "tickets", ticket.Key), nil
}

func (r *Request) reviewTicket(ctx context.Context, decision string) (projects.SavedTicket, error) {
	return projects.Review.Do(ctx, r.projectClient(), projects.ReviewRequest{
		TicketID:  r.Param("ticket"),
		Decision:  decision,
		Note:      r.Posted.Get("note"),
		HandoffID: r.Query.Get("handoff"),
	})
}
