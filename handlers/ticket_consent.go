package handlers

import (
	"context"
	"net/url"
	"strconv"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// TicketAgreeForm shows all that a person agrees to.
func TicketAgreeForm(ctx context.Context, r *Request) (views.Page, error) {
	project, ticket, err := r.loadTicketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Let an agent do " + ticket.Key + "?"
	if ticket.Consent == nil {
		return r.noConsentDialog(title, ticket), nil
	}
	form := r.form(nil)
	form.Action = views.WithQuery(form.Action, url.Values{"version": {strconv.Itoa(ticket.Consent.Version)}})
	return dialog(views.Projects, title, views.TicketAgreeForm(form, project.Project, ticket.Ticket)), nil
}

// TicketAgree agrees to the ticket as the form showed it.
func TicketAgree(ctx context.Context, r *Request) (Outcome, error) {
	return r.decideConsent(ctx, projects.Agree, "agreed")
}

// TicketDeclineForm asks for the note that the agent will get.
func TicketDeclineForm(ctx context.Context, r *Request) (views.Page, error) {
	project, ticket, err := r.loadTicketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Decline " + ticket.Key + "?"
	if ticket.Consent == nil {
		return r.noConsentDialog(title, ticket), nil
	}
	return dialog(views.Projects, title, views.TicketDeclineForm(r.form(nil), project.Project, ticket.Ticket)), nil
}

// TicketDecline keeps agents off a ticket.
func TicketDecline(ctx context.Context, r *Request) (Outcome, error) {
	return r.decideConsent(ctx, projects.Decline, "declined")
}

func (r *Request) noConsentDialog(title string, ticket projects.TicketDetail) views.Page {
	return wrongStateDialog(title, ticket.Key+" needs no agreement.", r.projectPath("tickets", ticket.Key))
}

func (r *Request) decideConsent(ctx context.Context, decision, decided string) (Outcome, error) {
	out, err := projects.DecideConsent.Do(ctx, r.projectClient(), projects.ConsentRequest{
		TicketID: r.Param("ticket"), Decision: decision, Note: r.Posted.Get("note"), Version: wholeNumber(r.Query.Get("version")),
	})
	if err != nil {
		return Outcome{}, err
	}
	toast := out.Ticket.Key + doneOrAlready(out.Effect, " is "+decided, " was already "+decided)
	return r.stayInProject(out.Toast(toast), "tickets", out.Ticket.Key), nil
}
