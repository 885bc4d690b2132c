package handlers

import (
	"cmp"
	"context"
	"strconv"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// sprints loads the project's sprints, and the one that the address names or else the active one.
func (r *Request) sprints(ctx context.Context) (d views.SprintData, err error) {
	d.Project, err = r.listing(ctx)
	list, listErr := projects.Sprints.Do(ctx, r.project(), api.None{})
	d.All, err = list.Sprints, cmp.Or(err, listErr)
	if id := r.Param("sprint"); id != "" {
		d.Sprint, err = pickOne(d.All, err, func(s projects.Sprint) bool { return s.ID == id })
	} else if len(d.All) > 0 && d.All[0].Status == projects.Active {
		d.Sprint = d.All[0]
	}
	if err == nil && d.Sprint.StartedAt != nil {
		d.Burndown, err = projects.GetBurndown.Do(ctx, r.project(), projects.BurndownRequest{ID: d.Sprint.ID, Zone: r.Now.Location().String()})
	}
	return d, err
}

// SprintList shows the active sprint's burn-down, and every sprint.
func SprintList(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprints(ctx)
	return projectPage(d.Project.Project, "Sprints", views.SprintsPage(d)), err
}

// SprintShow shows a sprint's tickets, beside the backlog that it is planned from.
func SprintShow(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprints(ctx)
	in, inErr := projects.GetBoard.Do(ctx, r.project(), projects.BoardRequest{Filter: projects.Filter{SprintID: d.Sprint.ID}, Paging: r.paging()})
	backlog, backlogErr := projects.GetBoard.Do(ctx, r.project(), projects.BoardRequest{Filter: projects.Filter{Status: projects.Backlog}})
	return projectPage(d.Project.Project, d.Sprint.Name, views.SprintPage(d, in.Tickets, r.pagerOf(in.Total, in.More, in.Returned), backlog)), cmp.Or(err, inErr, backlogErr)
}

func sprintFields(s projects.Sprint) fields {
	return fields{"name": s.Name, "goal": s.Goal, "startDate": s.StartDate, "endDate": s.EndDate, "capacityPoints": strconv.Itoa(s.CapacityPoints)}
}

// SprintNew asks for the plan of a new sprint.
func SprintNew(ctx context.Context, r *Request) (views.Page, error) {
	_, err := r.listing(ctx)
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
	d, err := r.sprints(ctx)
	return projectSheet("Edit "+d.Sprint.Name, views.SprintForm(r.editForm(sprintFields(d.Sprint)), r.inProject("sprints"))), err
}

// SprintUpdate saves the fields that were edited.
func SprintUpdate(ctx context.Context, r *Request) (Outcome, error) {
	list, err := projects.Sprints.Do(ctx, r.project(), api.None{})
	s, err := pickOne(list.Sprints, err, func(s projects.Sprint) bool { return s.ID == r.Param("sprint") })
	if err = cmp.Or(err, r.uncontested(sprintFields(s))); err != nil {
		return Outcome{}, err
	}
	s, err = projects.EditSprint.Do(ctx, r.project(), projects.SprintEdit{
		ID: s.ID, Name: edited[string](r, "name"), Goal: edited[string](r, "goal"), StartDate: edited[string](r, "startDate"),
		EndDate: edited[string](r, "endDate"), CapacityPoints: editedAs(r, "capacityPoints", wholeNumber),
	})
	return Outcome{To: r.inProject("sprints", s.ID), Toast: "Saved " + s.Name}, err
}

// SprintAssign puts a ticket into the sprint, or takes it out.
func SprintAssign(ctx context.Context, r *Request) (Outcome, error) {
	in, done := projects.AssignRequest{TicketID: r.Query.Get("ticket"), SprintID: api.Set(r.Param("sprint"))}, " is in the sprint"
	if r.Query.Has("out") {
		in.SprintID, done = api.Set(""), " has left the sprint"
	}
	moved, err := projects.AssignSprint.Do(ctx, r.project(), in)
	return r.stay(moved.Ticket.Key+done, "sprints", r.Param("sprint")), err
}

// SprintStart starts a sprint.
func SprintStart(ctx context.Context, r *Request) (Outcome, error) {
	s, err := projects.StartSprint.Do(ctx, r.project(), projects.Ref{ID: r.Param("sprint")})
	return r.stay(s.Name+" has started", "sprints", s.ID), err
}

// SprintCloseAsk asks where the unfinished tickets go.
func SprintCloseAsk(ctx context.Context, r *Request) (views.Page, error) {
	d, err := r.sprints(ctx)
	return projectSheet("Close "+d.Sprint.Name+"?", views.SprintCloseForm(r.form(nil), d)), err
}

// SprintClose closes a sprint.
func SprintClose(ctx context.Context, r *Request) (Outcome, error) {
	s, err := projects.CloseSprint.Do(ctx, r.project(), projects.CloseRequest{ID: r.Param("sprint"), CarryTo: r.Posted.Get("carryTo")})
	return r.stay(s.Name+" is closed", "sprints"), err
}
