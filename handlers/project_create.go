package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectCreateForm asks for a new project's name.
func ProjectCreateForm(_ context.Context, r *Request) (views.Page, error) {
	return dialog(views.Projects, "New project", views.ProjectCreateForm(r.form(newClientID()))), nil
}

// ProjectCreate creates a project, and goes on to its brief.
func ProjectCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.CreateRequest{Name: r.Posted.Get("name"), Key: r.Posted.Get("key"), ClientID: r.idempotencyKey().IdempotencyKey}
	created, err := projects.Create.Do(ctx, r.Projects, in)
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(created.Effect, "Created "+created.Name, created.Name+" was created already")
	return Outcome{To: views.Projects.Path(created.ID, "brief"), Toast: toast}, nil
}
