package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyList shows every key, by agent.
func KeyList(ctx context.Context, r *Request) (views.Page, error) {
	state := messaging.KeyState(r.Query.Get("show"))
	list, err := messaging.Keys.Do(ctx, r.Messaging, messaging.KeysRequest{State: state, Paging: r.paging()})
	var watch []api.Event
	for _, key := range list.Keys {
		watch = append(watch, api.Event{Kind: messaging.EventActivity, ID: key.Participant})
	}
	d := views.KeysData{Keys: list.Keys, State: state, Pager: r.pager(r.Path, list.Paged, len(list.Keys), "show")}
	return views.Page{Title: "Keys", Section: views.Keys, Body: views.KeysPage(d), Watch: watch}, err
}
