package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// SprintCreateForm asks for the plan of a new sprint.
func SprintCreateForm(ctx context.Context, r *Request) (views.Page, error) {
	if _, err := r.loadProjectAs(ctx, projects.Member); err != nil {
		return views.Page{}, err
	}
	return dialog(views.Projects, "New sprint", views.SprintForm(r.form(newClientID()), r.projectPath("sprints"))), nil
}

// SprintCreate plans a sprint.
func SprintCreate(ctx context.Context, r *Request) (Outcome, error) {
	plan := projects.Plan{
		Name:           r.Posted.Get("name"),
		Goal:           r.Posted.Get("goal"),
		StartDate:      r.Posted.Get("startDate"),
		EndDate:        r.Posted.Get("endDate"),
		CapacityPoints: wholeNumber(r.Posted.Get("capacityPoints")),
	}
	created, err := projects.CreateSprint.Do(ctx, r.projectClient(), projects.SprintRequest{Plan: plan, Once: r.idempotencyKey()})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.projectPath("sprints", created.ID), Toast: "Saved " + created.Name}, nil
}

// SprintEditForm shows a sprint's plan for editing.
func SprintEditForm(ctx context.Context, r *Request) (views.Page, error) {
	data, err := r.loadSprintsToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Edit " + data.Sprint.Name
	if data.Sprint.Status == projects.Closed && r.Refusal == nil {
		return wrongStateDialog(title, "It is closed, and stays as it was.", r.projectPath("sprints", data.Sprint.ID)), nil
	}
	return dialog(views.Projects, title, views.SprintForm(r.editForm(data.Sprint.Fields()), r.projectPath("sprints"))), nil
}

// SprintEdit saves the fields that were edited.
func SprintEdit(ctx context.Context, r *Request) (Outcome, error) {
	saved, err := projects.EditSprint.Do(ctx, r.projectClient(), projects.SprintEdit{
		ID:             r.Param("sprint"),
		Expected:       r.expectedVersions(),
		Name:           edited[string](r, "name"),
		Goal:           edited[string](r, "goal"),
		StartDate:      edited[string](r, "startDate"),
		EndDate:        edited[string](r, "endDate"),
		CapacityPoints: editedAs(r, "capacityPoints", wholeNumber),
	})
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(saved.Effect, "Saved "+saved.Name, "Nothing to change in "+saved.Name)
	return Outcome{To: r.projectPath("sprints", saved.ID), Toast: toast}, nil
}
