package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

var agentFilters = []string{"kind", "q", "show", "order"}

// AgentList shows the account's agents and sessions.
func AgentList(ctx context.Context, r *Request) (views.Page, error) {
	in := messaging.ParticipantsRequest{
		Kind:     messaging.Kind(r.Query.Get("kind")),
		Query:    r.Query.Get("q"),
		Presence: messaging.Presence(r.Query.Get("show")),
		Order:    messaging.Order(r.Query.Get("order")),
		Activity: true,
		Brief:    true,
		Paging:   r.paging(),
	}
	if state := messaging.SessionState(in.Presence); slices.Contains(views.SessionStates, state) {
		in.State, in.Presence = state, ""
	}
	list, err := messaging.Participants.Do(ctx, r.Messaging, in)
	if err != nil {
		return views.Page{}, err
	}
	summary, err := r.Summary()
	if err != nil {
		return views.Page{}, err
	}
	data := views.AgentListData{
		Agents:       list.Participants,
		Summary:      summary,
		PluginOrigin: r.PluginOrigin(),
		Filter:       r.queryWith(agentFilters...),
		Pager:        r.pager(r.Path, list.Paged, len(list.Participants), agentFilters...),
	}

	// Counts follow every message shortly. Only a list in a fixed order can ignore the agents that are not on it.
	watch := views.EventsOfKind(messaging.EventCounts, messaging.EventLoop)
	if in.Presence != "" || in.State != "" || in.Order != "" {
		watch = views.EventsOfKind(messaging.EventCounts, messaging.EventLoop, messaging.EventActivity)
	}
	for _, agent := range list.Participants {
		watch = append(watch, activityOf(agent.ID))
	}
	return views.Page{Title: "Agents", Section: views.Agents, Body: views.AgentListPage(data), Watch: watch}, nil
}
