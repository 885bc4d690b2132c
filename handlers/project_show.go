package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectShow answers what waits for a person, and what the agents are doing.
func ProjectShow(ctx context.Context, r *Request) (views.Page, error) {
	overview, err := projects.GetOverview.Do(ctx, r.projectClient(), api.None{})
	if err != nil {
		return views.Page{}, err
	}
	return projectWorkPage(overview.Project.Project, "Overview", views.ProjectShowPage(overview)), nil
}
