package handlers

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// sprints loads the project's sprints, and the one that the address names or else the active one.
func (r *Request) sprints(ctx context.Context, p projects.Listing) (d views.SprintData, err error) {
	list, err := projects.Sprints.Do(ctx, r.project(), api.None{})
	d.Project, d.All = p, list.Sprints
	if id := r.Param("sprint"); id != "" {
		d.Sprint, err = pickOne(d.All, err, func(s projects.Sprint) bool { return s.ID == id })
	} else if len(d.All) > 0 && d.All[0].Status == projects.Active {
		d.Sprint = d.All[0]
	}
	return d, err
}

// sprintsToShow is sprints with the burn-down.
func (r *Request) sprintsToShow(ctx context.Context) (views.SprintData, error) {
	p, err := r.listing(ctx)
	if err != nil {
		return views.SprintData{}, err
	}
	d, err := r.sprints(ctx, p)
	if err != nil || d.Sprint.StartedAt == nil {
		return d, err
	}
	d.Burndown, err = projects.GetBurndown.Do(ctx, r.project(), projects.BurndownRequest{ID: d.Sprint.ID, Zone: r.Now.Location().String()})
	return d, err
}

// sprintsToChange is sprints for a form that a viewer may not send.
func (r *Request) sprintsToChange(ctx context.Context) (views.SprintData, error) {
	p, err := r.listingFor(ctx, projects.Member)
	if err != nil {
		return views.SprintData{}, err
	}
	return r.sprints(ctx, p)
}

// SprintList shows the active sprint's burn-down, and every sprint.
func SprintList(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprintsToShow(ctx)
	return projectPage(d.Project.Project, "Sprints", views.SprintsPage(d)), err
}

// SprintShow shows a sprint's tickets beside those that it can take, or a closed sprint's record.
func SprintShow(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprintsToShow(ctx)
	if err != nil {
		return views.Page{}, err
	}
	// A service elsewhere keeps no record, and says of no sprint when it started.
	if d.Sprint.Status == projects.Closed && d.Sprint.StartedAt != nil {
		record, err := projects.GetRecord.Do(ctx, r.project(), projects.RecordRequest{ID: d.Sprint.ID, Paging: r.paging()})
		pager := r.pagerOf(record.Total, record.More, len(record.Tickets))
		return projectPage(d.Project.Project, d.Sprint.Name, views.SprintRecordPage(d, record, pager)), err
	}
	planned, err := r.sprintTickets(ctx, "planned", projects.Filter{SprintID: d.Sprint.ID})
	if err != nil {
		return views.Page{}, err
	}
	unplanned, err := r.sprintTickets(ctx, "unplanned", projects.Filter{Unplanned: true})
	return projectPage(d.Project.Project, d.Sprint.Name, views.SprintPage(d, planned, unplanned)), err
}

// sprintTickets loads one of a sprint's two lists. The address holds the page of one of them, which it names.
func (r *Request) sprintTickets(ctx context.Context, name string, filter projects.Filter) (views.TicketList, error) {
	own := *r
	own.Query = url.Values{"list": {name}}
	if cmp.Or(r.Query.Get("list"), "planned") == name {
		own.Query["page"] = r.Query["page"]
	}
	list, err := projects.GetBoard.Do(ctx, r.project(), projects.BoardRequest{Filter: filter, Paging: own.paging()})
	return views.TicketList{Cards: list.Tickets, Pager: own.pagerOf(list.Total, list.More, list.Returned, "list")}, err
}

// SprintNew asks for the plan of a new sprint.
func SprintNew(ctx context.Context, r *Request) (views.Page, error) {
	_, err := r.listingFor(ctx, projects.Member)
	return projectSheet("New sprint", views.SprintForm(r.form(once()), r.inProject("sprints"))), err
}

// SprintCreate plans a sprint.
func SprintCreate(ctx context.Context, r *Request) (Outcome, error) {
	get := r.Posted.Get
	plan := projects.Plan{Name: get("name"), Goal: get("goal"), StartDate: get("startDate"), EndDate: get("endDate"), CapacityPoints: wholeNumber(get("capacityPoints"))}
	s, err := projects.CreateSprint.Do(ctx, r.project(), projects.SprintRequest{Plan: plan, Once: r.replay()})
	return Outcome{To: r.inProject("sprints", s.ID), Toast: "Saved " + s.Name}, err
}

// SprintEdit shows a sprint's plan for editing.
func SprintEdit(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprintsToChange(ctx)
	title := "Edit " + d.Sprint.Name
	if d.Sprint.Status == projects.Closed && r.Refusal == nil {
		return r.tooLate(title, "It is closed, and stays as it was.", "sprints", d.Sprint.ID), err
	}
	return projectSheet(title, views.SprintForm(r.editForm(d.Sprint.Fields()), r.inProject("sprints"))), err
}

// SprintUpdate saves the fields that were edited.
func SprintUpdate(ctx context.Context, r *Request) (Outcome, error) {
	s, err := projects.EditSprint.Do(ctx, r.project(), projects.SprintEdit{
		ID: r.Param("sprint"), Name: edited[string](r, "name"), Goal: edited[string](r, "goal"), StartDate: edited[string](r, "startDate"),
		EndDate: edited[string](r, "endDate"), CapacityPoints: editedAs(r, "capacityPoints", wholeNumber), Expected: r.expected(),
	})
	return Outcome{To: r.inProject("sprints", s.ID), Toast: told(s.Effect, "Saved ", "Nothing to change in ") + s.Name}, err
}

// SprintAssign puts a ticket into the sprint, or takes it out.
func SprintAssign(ctx context.Context, r *Request) (Outcome, error) {
	if r.Query.Has("out") {
		return sprintTakeOut(ctx, r)
	}
	moved, err := projects.AssignSprint.Do(ctx, r.project(), projects.AssignRequest{
		TicketID: r.Query.Get("ticket"), SprintID: api.Set(r.Param("sprint")),
	})
	return r.stay(moved.Ticket.Key+told(moved.Effect, " is in the sprint", " was already in the sprint"), "sprints", r.Param("sprint")), err
}

// sprintTakeOut leaves alone a ticket that someone has meanwhile put in another sprint.
func sprintTakeOut(ctx context.Context, r *Request) (Outcome, error) {
	moved, err := projects.AssignSprint.Do(ctx, r.project(), projects.AssignRequest{
		TicketID: r.Query.Get("ticket"), SprintID: api.Set(""), OnlyFrom: r.Param("sprint"),
	})
	toast := moved.Ticket.Key + told(moved.Effect, " has left the sprint", " had already left the sprint")
	return r.stay(toast, "sprints", r.Param("sprint")), err
}

// SprintStart starts a sprint.
func SprintStart(ctx context.Context, r *Request) (Outcome, error) {
	s, err := projects.StartSprint.Do(ctx, r.project(), projects.Ref{ID: r.Param("sprint")})
	return r.stay(s.Name+told(s.Effect, " has started", " had already started"), "sprints", s.ID), err
}

// SprintCloseAsk asks where the unfinished tickets go.
func SprintCloseAsk(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprintsToChange(ctx)
	title := "Close " + d.Sprint.Name + "?"
	if d.Sprint.Status != projects.Active && r.Refusal == nil {
		return r.tooLate(title, "Only the active sprint can be closed.", "sprints", d.Sprint.ID), err
	}
	fresh := url.Values{}
	if next := slices.IndexFunc(d.All, func(s projects.Sprint) bool { return s.Status == projects.Planning }); next >= 0 {
		fresh.Set("carryTo", d.All[next].ID)
	}
	return projectSheet(title, views.SprintCloseForm(r.form(fresh), d)), err
}

// SprintClose closes a sprint.
func SprintClose(ctx context.Context, r *Request) (Outcome, error) {
	s, err := projects.CloseSprint.Do(ctx, r.project(), projects.CloseRequest{ID: r.Param("sprint"), CarryTo: r.Posted.Get("carryTo")})
	return r.stay(s.Name+told(s.Effect, " is closed", " was already closed"), "sprints"), err
}
