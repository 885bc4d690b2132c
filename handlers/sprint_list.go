package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/views"
)

// SprintList shows the active sprint's burn-down, and every sprint.
func SprintList(ctx context.Context, r *Request) (views.Page, error) {
	data, err := r.loadSprintsToShow(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return projectWorkPage(data.Project.Project, "Sprints", views.SprintListPage(data)), nil
}
