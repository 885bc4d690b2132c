package handlers

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// messagesPerSearch is how many messages one page of a search shows.
const messagesPerSearch = 25

var searchFilters = []string{"q", "agent", "with", "in", "from", "to"}

// Search finds messages, and on its first page agents, channels and tickets too.
func Search(ctx context.Context, r *Request) (views.Page, error) {
	data := views.SearchData{Filter: r.queryWith(searchFilters...)}
	var named nameHits
	err := r.runSearch(ctx, &data, &named)
	if err != nil && !isBadSearch(err) && !api.IsOutage(err) {
		return views.Page{}, err
	}

	// What the other calls found is shown beside a refusal or an outage.
	data.Hits = named.all()
	outage := named.projectsOutage
	switch {
	case isBadSearch(err):
		data.Problem = api.AsError(err).Message
	case api.IsOutage(err):
		outage = api.AsError(err).Message
	}
	data.Problem = cmp.Or(data.Problem, outage)
	return views.Page{
		Title:   "Search",
		Section: views.Search,
		Body:    views.SearchPage(data),
		Partial: outage != "",
		Watch:   views.EventsOfKind(messaging.EventMessage, messaging.EventChannel, projects.EventProject),
	}, nil
}

// isBadSearch reports whether the words or a filter were refused, which the page explains in place of results.
func isBadSearch(err error) bool {
	return api.HasStatus(err, http.StatusBadRequest) || messaging.ErrParticipantNotFound.Is(err) || messaging.ErrChannelNotFound.Is(err)
}

func (r *Request) runSearch(ctx context.Context, data *views.SearchData, named *nameHits) error {
	query := strings.TrimSpace(r.Query.Get("q"))
	if query == "" {
		return nil
	}
	findMessages := func() error { return r.findMessages(ctx, query, data) }
	// Filters are about messages, so with any of them only messages are wanted.
	if views.HasValues(r.queryWith("agent", "with", "in", "from", "to", "cursor")) {
		return inParallel(findMessages)
	}
	return inParallel(findMessages, func() error { return r.findByName(ctx, query, named) })
}

func (r *Request) findMessages(ctx context.Context, query string, data *views.SearchData) error {
	from, err := r.midnight("from", 0)
	if err != nil {
		return err
	}
	until, err := r.midnight("to", 1)
	if err != nil {
		return err
	}
	found, err := messaging.Search.Do(ctx, r.Messaging, messaging.SearchRequest{
		Query:       query,
		Participant: strings.TrimSpace(r.Query.Get("agent")),
		Counterpart: strings.TrimSpace(r.Query.Get("with")),
		Channel:     strings.TrimSpace(r.Query.Get("in")),
		From:        from,
		Until:       until,
		Paging:      api.Paging{Limit: messagesPerSearch, Cursor: r.Query.Get("cursor")},
	})
	if err != nil {
		return err
	}
	data.Messages = found.Messages
	if found.NextCursor != "" {
		older := r.queryWith(searchFilters...)
		older.Set("cursor", found.NextCursor)
		data.Older = views.WithQuery(string(views.Search), older)
	}
	return nil
}
