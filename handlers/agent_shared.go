package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// An agent and its conversations have the same addresses for its team as for its owner, so that a link can be passed on.

// sharedPaneShape is that of a page whose open conversation is read as one of a team, and so has no box to write in.
const sharedPaneShape = "shared"

// AgentSharedList shows the agents that other accounts share with this one.
func AgentSharedList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.SharedAgents.Do(ctx, r.Messaging, messaging.SharedAgentsRequest{Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	body := views.AgentSharedListPage(list.Agents, r.pager(r.Path, list.Paged, len(list.Agents)))
	return views.Page{Title: "Shared with you", Section: views.Agents, Body: body, Watch: sharedAgentEvents(list.Agents...)}, nil
}

// agentSharedShow shows an agent that is not the account's own, or fails with notOwn.
func (r *Request) agentSharedShow(ctx context.Context, notOwn error) (views.Page, error) {
	if !r.Offers(views.SharedAgentsPath) {
		return views.Page{}, notOwn
	}
	in := messaging.SharedConversationsRequest{Participant: r.Param("agent"), Paging: api.Paging{Limit: 2 * sampleSize}}
	list, err := messaging.SharedConversations.Do(ctx, r.Messaging, in)
	if messaging.ErrParticipantNotFound.Is(err) {
		return views.Page{}, notOwn
	}
	if err != nil {
		return views.Page{}, err
	}
	return views.Page{
		Title:   list.Agent.Handle,
		Section: views.Agents,
		Body:    views.AgentSharedPage(list),
		Watch:   append(sharedAgentEvents(list.Agent), api.Event{Kind: messaging.EventMessage}),
	}, nil
}

// sharedAgentEvents say that one of some agents has come or gone, or that the account has joined or left a team.
func sharedAgentEvents(agents ...messaging.SharedAgent) []api.Event {
	events := views.EventsOfKind(messaging.EventChannel)
	for _, agent := range agents {
		events = append(events, activityOf(agent.ID))
	}
	return events
}

// loadHistory fills a pane with one of the account's own conversations or channels, or else with one of a shared agent's.
func (r *Request) loadHistory(ctx context.Context, pane *views.MessagePane, in messaging.HistoryRequest) error {
	own, notOwn := messaging.History.Do(ctx, r.Messaging, in)
	if !messaging.ErrChannelNotFound.Is(notOwn) || !r.Offers(views.SharedAgentsPath) {
		pane.HistoryPage = own
		return notOwn
	}
	shared, err := messaging.SharedHistory.Do(ctx, r.Messaging, in)
	if messaging.ErrChannelNotFound.Is(err) {
		return notOwn
	}
	pane.HistoryPage, pane.Shared = shared.HistoryPage, &shared.Agent
	return err
}
