package handlers

import (
	"context"
	"net/http"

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

// projectHits is what the search page and the command palette find among projects and tickets, limit at most.
func (r *Request) projectHits(ctx context.Context, query string, limit int) (hits []views.Hit, err error) {
	found, err := projects.Find.Do(ctx, r.Projects, projects.FindRequest{Query: query, Limit: limit})
	if api.HasStatus(err, http.StatusBadRequest) {
		return nil, nil // A query that is too short or too long finds nothing here.
	}
	for _, p := range found.Projects {
		hits = append(hits, views.Hit{Icon: ui.IconProject, Title: p.Name, Detail: "Project", Href: views.Projects.Path(p.ID)})
	}
	for _, t := range found.Tickets {
		hits = append(hits, views.Hit{Icon: ui.IconTicket, Title: t.Title, Detail: t.Key + " · " + ui.Capitalise(t.Status.Words()), Href: views.Projects.Path(t.ProjectID, "tickets", t.Key)})
	}
	return hits[:min(len(hits), limit)], err
}
