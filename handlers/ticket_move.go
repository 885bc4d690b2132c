package handlers

import (
	"cmp"
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// TicketMoveForm offers the columns that a ticket may move to.
func TicketMoveForm(ctx context.Context, r *Request) (views.Page, error) {
	project, ticket, err := r.loadTicketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	form := r.form(r.queryWith("status"))
	form.Action = views.WithQuery(form.Action, url.Values{"from": {string(ticket.Status)}, "handoff": {r.seenHandoff(ticket)}})
	return dialog(views.Projects, "Move "+ticket.Key, views.TicketMoveForm(form, project.Project, ticket)), nil
}

// TicketMove moves a ticket, unless it has left the column that the person saw it in, or has been handed in again.
func TicketMove(ctx context.Context, r *Request) (Outcome, error) {
	moved, err := projects.UpdateTicket.Do(ctx, r.projectClient(), projects.TicketUpdate{
		TicketID:       r.Param("ticket"),
		Status:         projects.Status(r.Posted.Get("status")),
		ExpectedStatus: projects.Status(r.Query.Get("from")),
		HandoffID:      r.Query.Get("handoff"),
		ReviewHandoff:  &projects.ReviewHandoff{Summary: r.Posted.Get("summary")},
	})
	if err != nil {
		return Outcome{}, err
	}
	// A service elsewhere may not name the column, which then has its usual heading.
	column := cmp.Or(moved.Column, projects.Project{}.Heading(moved.Status))
	return r.stayInProject(moved.Key+doneOrAlready(moved.Effect, " moved to "+column, " was already in "+column), "board"), nil
}
