package handlers

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Palette goes to any page, agent, conversation or ticket, or on to a search of the messages.
func Palette(ctx context.Context, r *Request) (views.Page, error) {
	query := strings.TrimSpace(r.Query.Get("q"))
	hits := slices.DeleteFunc(slices.Clone(views.Places), func(p views.Hit) bool { return !strings.Contains(fold.Text(p.Title+" "+p.Detail), fold.Text(query)) })
	var err error
	if query != "" {
		var named []views.Hit
		named, _, err = r.hits(ctx, query, true)
		_, err = spare(err)
		hits = append(append(hits, named...), views.Hit{
			Icon: ui.IconSearch, Title: "Search messages for “" + query + "”", Href: views.WithQuery(string(views.Search), url.Values{"q": {query}}),
		})
	}
	return views.Page{Title: "Go to", Section: views.Search, Sheet: true, Body: views.Palette(query, hits)}, err
}
