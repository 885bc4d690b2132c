package handlers

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Palette goes to any page, agent, conversation or ticket, or on to a search of the messages or a new draft.
func Palette(ctx context.Context, r *Request) (views.Page, error) {
	query := strings.TrimSpace(r.Query.Get("q"))
	project := cmp.Or(r.Query.Get("in"), projectInAddress(r.From()))
	hits := r.matchingDestinations(query, project)
	if query == "" {
		return dialog(views.Search, "Go to", views.PalettePage(query, project, hits)), nil
	}

	var named nameHits
	err := inParallel(
		func() error { return r.findByName(ctx, query, &named) },
		func() error { return r.findConversations(ctx, query, &named) },
	)
	// During an outage the palette still leads to every page, and to whatever was found.
	if err != nil && !api.IsOutage(err) {
		return views.Page{}, err
	}
	hits = append(hits, named.all()...)
	hits = append(hits, views.Hit{
		Icon:  ui.IconSearch,
		Title: "Search messages for “" + query + "”",
		Href:  views.WithQuery(string(views.Search), url.Values{"q": {query}}),
	})
	if r.Offers(views.DraftPath) {
		hits = append(hits, views.Hit{
			Icon:  ui.IconPlus,
			Title: "New draft ticket “" + query + "”",
			Href:  views.WithQuery(views.DraftPath, url.Values{"title": {query}, "in": {project}}),
		})
	}
	return dialog(views.Search, "Go to", views.PalettePage(query, project, hits)), nil
}

// projectInAddress is the id of the project that a page belongs to, or "".
func projectInAddress(address string) string {
	rest, isProjects := strings.CutPrefix(address, string(views.Projects)+"/")
	if !isProjects {
		return ""
	}
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (r *Request) matchingDestinations(query, project string) []views.Hit {
	words := fold.Words(query)
	var hits []views.Hit
	for _, destination := range views.PaletteDestinations {
		if destination.Href == views.DraftPath {
			destination.Href = views.WithQuery(views.DraftPath, url.Values{"in": {project}})
		}
		if fold.Holds(destination.Title+" "+destination.Detail, words) && r.Offers(destination.Href) {
			hits = append(hits, destination)
		}
	}
	return hits
}
