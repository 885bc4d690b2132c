package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

var agentFilter = []string{"kind", "q", "show", "order"}

// AgentList shows the account's agents and sessions.
func AgentList(ctx context.Context, r *Request) (views.Page, error) {
	in := messaging.ParticipantsRequest{
		Kind: messaging.Kind(r.Query.Get("kind")), Query: r.Query.Get("q"), Presence: messaging.Presence(r.Query.Get("show")),
		Order: messaging.Order(r.Query.Get("order")), Activity: true, Brief: true, Paging: r.paging(),
	}
	list, err := messaging.Participants.Do(ctx, r.Messaging, in)
	if err != nil {
		return views.Page{}, err
	}
	d := views.AgentsData{Agents: list.Participants, Filter: r.only(agentFilter...), Pager: r.pager(r.Path, list.Paged, len(list.Participants), agentFilter...)}
	d.Summary, err = r.Summary()
	// Counts follow every message shortly. Only a list in a fixed order can ignore the agents that are not on it.
	watch := views.Any(messaging.EventCounts)
	if in.Presence != "" || in.Order != "" {
		watch = views.Any(messaging.EventCounts, messaging.EventActivity)
	}
	for _, agent := range d.Agents {
		watch = append(watch, api.Event{Kind: messaging.EventActivity, ID: agent.ID})
	}
	return views.Page{Title: "Agents", Section: views.Agents, Body: views.AgentsPage(d), Watch: watch}, err
}
