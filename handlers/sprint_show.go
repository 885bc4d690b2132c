package handlers

import (
	"cmp"
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// SprintShow shows a sprint's tickets beside those that it can take, or a closed sprint's record.
func SprintShow(ctx context.Context, r *Request) (views.Page, error) {
	data, err := r.loadSprintsToShow(ctx)
	if err != nil {
		return views.Page{}, err
	}
	// A service elsewhere keeps no record, and says of no sprint when it started.
	if data.Sprint.Status == projects.Closed && data.Sprint.StartedAt != nil {
		return r.closedSprintPage(ctx, data)
	}
	planned, err := r.loadSprintTickets(ctx, "planned", projects.Filter{SprintID: data.Sprint.ID})
	if err != nil {
		return views.Page{}, err
	}
	unplanned, err := r.loadSprintTickets(ctx, "unplanned", projects.Filter{Unplanned: true})
	if err != nil {
		return views.Page{}, err
	}
	return projectWorkPage(data.Project.Project, data.Sprint.Name, views.SprintShowPage(data, planned, unplanned)), nil
}

func (r *Request) closedSprintPage(ctx context.Context, data views.SprintData) (views.Page, error) {
	record, err := projects.GetRecord.Do(ctx, r.projectClient(), projects.RecordRequest{ID: data.Sprint.ID, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	pager := r.projectPager(record.Total, record.More, len(record.Tickets))
	return projectWorkPage(data.Project.Project, data.Sprint.Name, views.SprintShowClosedPage(data, record, pager)), nil
}

// loadSprintTickets loads one of a sprint's two lists. The address holds the page of one of them, which it names.
func (r *Request) loadSprintTickets(ctx context.Context, listName string, filter projects.Filter) (views.TicketList, error) {
	// A copy of the request pages through this list alone.
	forList := *r
	forList.Query = url.Values{"list": {listName}}
	if cmp.Or(r.Query.Get("list"), "planned") == listName {
		forList.Query["page"] = r.Query["page"]
	}
	list, err := projects.GetBoard.Do(ctx, r.projectClient(), projects.BoardRequest{Filter: filter, Paging: forList.paging()})
	if err != nil {
		return views.TicketList{}, err
	}
	return views.TicketList{Cards: list.Tickets, Pager: forList.projectPager(list.Total, list.More, list.Returned, "list")}, nil
}

// SprintAssign puts a ticket into the sprint, or takes it out.
func SprintAssign(ctx context.Context, r *Request) (Outcome, error) {
	sprintID := r.Param("sprint")
	in := projects.AssignRequest{TicketID: r.Query.Get("ticket"), SprintID: api.Set(sprintID)}
	done, already := " is in the sprint", " was already in the sprint"
	if r.Query.Has("out") {
		in.SprintID = api.Set("")
		// This leaves alone a ticket that someone has meanwhile put in another sprint.
		in.OnlyFrom = sprintID
		done, already = " has left the sprint", " had already left the sprint"
	}
	moved, err := projects.AssignSprint.Do(ctx, r.projectClient(), in)
	if err != nil {
		return Outcome{}, err
	}
	return r.stayInProject(moved.Ticket.Key+doneOrAlready(moved.Effect, done, already), "sprints", sprintID), nil
}
