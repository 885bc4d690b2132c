package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyList shows every key, by agent.
func KeyList(ctx context.Context, r *Request) (views.Page, error) {
	d := views.KeysData{OnlyStale: r.Query.Get("show") == "unused"}
	list, err := messaging.Keys.Do(ctx, r.Messaging, messaging.KeysRequest{Stale: d.OnlyStale, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	d.Keys, d.Pager = list.Keys, r.pager(r.Path, list.Paged, len(list.Keys), "show")
	d.Summary, err = r.Summary()
	var watch []api.Event
	for _, key := range d.Keys {
		watch = append(watch, api.Event{Kind: messaging.EventActivity, ID: key.Participant})
	}
	return views.Page{Title: "Keys", Section: views.Keys, Body: views.KeysPage(d), Watch: watch}, err
}
