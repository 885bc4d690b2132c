package handlers

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Palette goes to any page, agent, conversation or ticket, or on to a search of the messages.
func Palette(ctx context.Context, r *Request) (views.Page, error) {
	query := strings.TrimSpace(r.Query.Get("q"))
	words := fold.Words(query)
	hits := slices.DeleteFunc(slices.Clone(views.Places), func(p views.Hit) bool { return !fold.Holds(p.Title+" "+p.Detail, words) })
	var err error
	if query != "" {
		var named []views.Hit
		named, _, err = r.hits(ctx, query, true)
		_, err = spare(err)
		hits = append(append(hits, named...), views.Hit{
			Icon: ui.IconSearch, Title: "Search messages for “" + query + "”", Href: views.WithQuery(string(views.Search), url.Values{"q": {query}}),
		})
	}
	return views.Page{Title: "Go to", Section: views.Search, Dialog: true, Body: views.Palette(query, hits)}, err
}

// conversationHits finds the conversations whose title holds every word. The service matches one part of a handle,
// so the rest are matched here, and a second word is asked for if the first is in more than a page of them.
func (r *Request) conversationHits(ctx context.Context, query string) (hits []views.Hit, err error) {
	words, limit := strings.Fields(strings.ReplaceAll(query, "@", "")), sampleSize
	if len(words) > 1 {
		words, limit = slices.DeleteFunc(words, func(word string) bool { return strings.EqualFold(word, "and") }), pageSize
	}
	wanted := fold.Words(strings.Join(words, " "))
	for _, word := range words[:min(len(words), 2)] {
		list, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Query: word, Uncounted: true, Paging: api.Paging{Limit: limit}})
		for _, c := range list.Conversations {
			hit := views.Hit{Icon: ui.IconMessages, Title: views.Between(c.Parties), Detail: "Conversation", Href: views.Messages.Path(c.Channel)}
			if fold.Holds(hit.Title, wanted) && !slices.Contains(hits, hit) && len(hits) < sampleSize {
				hits = append(hits, hit)
			}
		}
		if err != nil || list.NextCursor == "" {
			return hits, err
		}
	}
	return hits, nil
}
