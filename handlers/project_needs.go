package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// projectNeeds is what the overview lists for a lead.
func (r *Request) projectNeeds(ctx context.Context) (needs []views.Need, err error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	for _, p := range list.Projects {
		if p.BriefVersion == 0 {
			needs = append(needs, views.Need{Icon: ui.IconEdit, Text: p.Name + " has no brief", Href: views.Projects.Path(p.ID, "brief")})
		}
	}
	return needs, err
}

// projectHits is what the search page and the command palette find among projects, limit at most.
func (r *Request) projectHits(ctx context.Context, query string, limit int) (hits []views.Hit, err error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	for _, p := range list.Projects {
		if len(hits) < limit && strings.Contains(fold.Text(p.Name), fold.Text(query)) {
			hits = append(hits, views.Hit{Icon: ui.IconProject, Title: p.Name, Detail: "Project", Href: views.Projects.Path(p.ID)})
		}
	}
	return hits, err
}
