package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// projectNeeds is what the overview lists for a lead.
func (r *Request) projectNeeds(ctx context.Context) (needs []views.Need, err error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	for _, p := range list.Projects {
		if p.InReview > 0 && p.Role != projects.Viewer {
			needs = append(needs, views.Need{Icon: ui.IconCheck, Text: ui.Count(p.InReview, "ticket") + " to review in " + p.Name, Href: views.Projects.Path(p.ID)})
		}
		switch {
		case p.Role != projects.Lead:
		case p.BriefVersion == 0:
			needs = append(needs, views.Need{Icon: ui.IconEdit, Text: p.Name + " has no brief", Href: views.Projects.Path(p.ID, "brief")})
		case p.BriefUnread:
			needs = append(needs, views.Need{Icon: ui.IconEdit, Text: "Read the brief that an agent wrote for " + p.Name, Href: views.Projects.Path(p.ID, "brief")})
		}
	}
	return needs, err
}
