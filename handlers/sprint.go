package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// loadSprints loads the project's sprints, and picks the one that the address names or else the active one.
func (r *Request) loadSprints(ctx context.Context, project projects.Listing) (views.SprintData, error) {
	list, err := projects.Sprints.Do(ctx, r.projectClient(), api.None{})
	if err != nil {
		return views.SprintData{}, err
	}
	data := views.SprintData{Project: project, All: list.Sprints}
	id := r.Param("sprint")
	if id == "" {
		// The active sprint is listed first.
		if len(data.All) > 0 && data.All[0].Status == projects.Active {
			data.Sprint = data.All[0]
		}
		return data, nil
	}
	for _, sprint := range data.All {
		if sprint.ID == id {
			data.Sprint = sprint
			return data, nil
		}
	}
	return views.SprintData{}, errNotInProject
}

// loadSprintsToShow is loadSprints with the burn-down.
func (r *Request) loadSprintsToShow(ctx context.Context) (views.SprintData, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return views.SprintData{}, err
	}
	data, err := r.loadSprints(ctx, project)
	if err != nil {
		return views.SprintData{}, err
	}
	if data.Sprint.StartedAt == nil {
		return data, nil
	}
	in := projects.BurndownRequest{ID: data.Sprint.ID, Zone: r.Now.Location().String()}
	data.Burndown, err = projects.GetBurndown.Do(ctx, r.projectClient(), in)
	if err != nil {
		return views.SprintData{}, err
	}
	return data, nil
}

// loadSprintsToChange is loadSprints for a form that a viewer may not send.
func (r *Request) loadSprintsToChange(ctx context.Context) (views.SprintData, error) {
	project, err := r.loadProjectAs(ctx, projects.Member)
	if err != nil {
		return views.SprintData{}, err
	}
	return r.loadSprints(ctx, project)
}
