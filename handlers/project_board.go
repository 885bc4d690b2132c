package handlers

import (
	"cmp"
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// columnSize is how many cards a column shows beside the others.
const columnSize = 15

// ProjectBoard shows every column, or one of them page by page.
func ProjectBoard(ctx context.Context, r *Request) (views.Page, error) {
	filters := []string{"q", "sprint", "type", "priority", "agent"}
	d := views.BoardData{Filter: r.only(filters...), Only: projects.Status(r.Query.Get("status"))}
	in := projects.BoardRequest{Paging: api.Paging{Limit: columnSize}, Filter: projects.Filter{
		Query: r.Query.Get("q"), SprintID: r.Query.Get("sprint"), Type: r.Query.Get("type"), Priority: r.Query.Get("priority"), AssigneeID: r.Query.Get("agent"),
	}}
	var err error
	d.Columns, err = projects.GetColumns.Do(ctx, r.project(), in)
	if problem := filterProblem(err); problem != "" {
		d.Problem, in.Filter = problem+" The whole board is shown.", projects.Filter{}
		d.Columns, err = projects.GetColumns.Do(ctx, r.project(), in)
	}
	if err != nil {
		return views.Page{}, err
	}
	if d.Only != "" {
		in.Status, in.Paging = d.Only, r.paging()
		list, err := projects.GetBoard.Do(ctx, r.project(), in)
		if d.Problem = cmp.Or(filterProblem(err), d.Problem); err != nil && filterProblem(err) == "" {
			return views.Page{}, err
		}
		d.Cards, d.Pager = list.Tickets, r.pagerOf(list.Total, list.More, list.Returned, append(filters, "status")...)
	}
	page := projectPage(d.Project.Project, "Board", views.BoardPage(d))
	page.Watch = page.Watch[:1]
	return page, nil
}

// TicketMoveAsk offers the columns that a ticket may move to.
func TicketMoveAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, t, err := r.ticketToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	f := r.form(r.only("status"))
	f.Action = views.WithQuery(f.Action, url.Values{"from": {string(t.Status)}, "handoff": {r.seenHandoff(t)}})
	return projectSheet("Move "+t.Key, views.TicketMoveForm(f, p.Project, t)), nil
}

// TicketMove moves a ticket, unless it has left the column that the person saw it in, or has been handed in again.
func TicketMove(ctx context.Context, r *Request) (Outcome, error) {
	t, err := projects.UpdateTicket.Do(ctx, r.project(), projects.TicketUpdate{
		TicketID: r.Param("ticket"), Status: projects.Status(r.Posted.Get("status")),
		ExpectedStatus: projects.Status(r.Query.Get("from")), HandoffID: r.Query.Get("handoff"),
		ReviewHandoff: &projects.ReviewHandoff{Summary: r.Posted.Get("summary")},
	})
	column := cmp.Or(t.Column, projects.Project{}.Heading(t.Status))
	return r.stay(t.Key+told(t.Effect, " moved to ", " was already in ")+column, "board"), err
}
