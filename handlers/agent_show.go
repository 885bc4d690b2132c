package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentShow shows one agent or session, with its keys and conversations.
func AgentShow(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.agent(ctx)
	if err != nil {
		return views.Page{}, err
	}
	conversations, err := messaging.Conversations.Do(ctx, r.Messaging,
		messaging.ConversationsRequest{Participant: agent.ID, Paging: api.Paging{Limit: sampleSize}})
	return views.Page{
		Title: agent.Handle, Section: views.Agents, Body: views.AgentPage(views.AgentData{Agent: agent, Conversations: conversations}),
		Watch: []api.Event{{Kind: messaging.EventMessage}, {Kind: messaging.EventActivity, ID: agent.ID}},
	}, err
}

// agent loads the agent or session that the address names.
func (r *Request) agent(ctx context.Context) (messaging.Record, error) {
	list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Participant: r.Param("agent")})
	if err != nil {
		return messaging.Record{}, err
	}
	if len(list.Participants) == 0 || list.Participants[0].Kind == messaging.Human {
		return messaging.Record{}, messaging.ErrParticipantNotFound.New("Your account has no such agent or session.")
	}
	return list.Participants[0], nil
}
