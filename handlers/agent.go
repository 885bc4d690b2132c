package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
)

// loadAgent loads one of the account's agents or sessions.
func (r *Request) loadAgent(ctx context.Context, id string) (messaging.Record, error) {
	in := messaging.ParticipantsRequest{Participant: id, Activity: true, Paging: api.Paging{Limit: 1}}
	list, err := messaging.Participants.Do(ctx, r.Messaging, in)
	if err != nil {
		return messaging.Record{}, err
	}
	if id == "" || len(list.Participants) == 0 || list.Participants[0].Kind == messaging.Human {
		return messaging.Record{}, messaging.ErrParticipantNotFound.New("Your account has no such agent or session.")
	}
	return list.Participants[0], nil
}

// loadAgentToChange loads the agent or session that the address names, for a form that an ended one would refuse.
// A form that has been refused is shown again all the same, with what was typed.
func (r *Request) loadAgentToChange(ctx context.Context) (messaging.Record, error) {
	agent, err := r.loadAgent(ctx, r.Param("agent"))
	if err != nil {
		return messaging.Record{}, err
	}
	if agent.Presence == messaging.Over && r.Refusal == nil {
		const ended = "%s has ended, so it can no longer be changed. Its conversations stay."
		return messaging.Record{}, api.Errorf(http.StatusGone, ended, agent.Handle)
	}
	return agent, nil
}

// activityOf is the event that says that an agent has read, sent or connected.
func activityOf(agentID string) api.Event {
	return api.Event{Kind: messaging.EventActivity, ID: agentID}
}
