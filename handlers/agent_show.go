package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentShow shows one agent or session, with its keys, conversations and channels.
func AgentShow(ctx context.Context, r *Request) (views.Page, error) {
	var d views.AgentData
	id, sample := r.Param("agent"), api.Paging{Limit: sampleSize}
	err := together(
		func() (err error) {
			d.Agent, err = r.agent(ctx, id)
			return err
		},
		func() (err error) {
			d.Conversations, err = messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Participant: id, Paging: sample})
			return err
		},
		func() (err error) {
			d.Channels, err = messaging.Channels.Do(ctx, r.Messaging, messaging.ChannelsRequest{Participant: id, Paging: sample})
			return err
		},
	)
	return views.Page{
		Title: d.Agent.Handle, Section: views.Agents, Body: views.AgentPage(d),
		Watch: append(views.Any(messaging.EventMessage, messaging.EventCounts, messaging.EventChannel), api.Event{Kind: messaging.EventActivity, ID: d.Agent.ID}),
	}, err
}

// agent loads one of the account's agents or sessions.
func (r *Request) agent(ctx context.Context, id string) (messaging.Record, error) {
	list, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Participant: id, Activity: true, Paging: api.Paging{Limit: 1}})
	if err != nil {
		return messaging.Record{}, err
	}
	if id == "" || len(list.Participants) == 0 || list.Participants[0].Kind == messaging.Human {
		return messaging.Record{}, messaging.ErrParticipantNotFound.New("Your account has no such agent or session.")
	}
	return list.Participants[0], nil
}

// liveAgent loads the agent or session that the address names, for a form that an ended one would refuse.
// A form that has been refused is shown again all the same, with what was typed.
func (r *Request) liveAgent(ctx context.Context) (messaging.Record, error) {
	a, err := r.agent(ctx, r.Param("agent"))
	if a.Presence == messaging.Over && r.Refusal == nil {
		return a, api.Errorf(http.StatusGone, "%s has ended, so it can no longer be changed. Its conversations stay.", a.Handle)
	}
	return a, err
}
