package web

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
)

// projectsByKey is for ui.WithReader. If the service does not answer, tickets' keys are only text.
func (u *userRequest) projectsByKey() map[string]string {
	ctx, cancel := context.WithTimeout(u.r.Context(), secondaryTimeout)
	defer cancel()
	list, err := projects.List.Do(ctx, u.client(u.projectsConn), api.None{})
	if err != nil {
		return nil
	}
	ids := make(map[string]string, len(list.Projects))
	for _, project := range list.Projects {
		if _, shared := ids[project.Key]; shared {
			project.ID = ""
		}
		ids[project.Key] = project.ID
	}
	return ids
}
