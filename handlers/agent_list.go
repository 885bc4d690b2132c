package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentList shows the account's agents and sessions.
func AgentList(ctx context.Context, r *Request) (views.Page, error) {
	d := views.AgentsData{Kind: messaging.Kind(r.Query.Get("kind")), Query: r.Query.Get("q")}
	list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Kind: d.Kind, Query: d.Query, Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	d.Agents, d.Pager = list.Participants, r.pager(r.Path, list.Paged, len(list.Participants), "kind", "q")
	d.Summary, err = r.Summary()
	watch := views.Any(messaging.EventMessage)
	for _, agent := range d.Agents {
		watch = append(watch, api.Event{Kind: messaging.EventActivity, ID: agent.ID})
	}
	return views.Page{Title: "Agents", Section: views.Agents, Body: views.AgentsPage(d), Watch: watch}, err
}
