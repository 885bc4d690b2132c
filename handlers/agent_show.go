package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentShow shows one agent or session, with its keys, conversations and channels.
func AgentShow(ctx context.Context, r *Request) (views.Page, error) {
	id := r.Param("agent")
	sample := api.Paging{Limit: sampleSize}
	var data views.AgentShowData
	err := inParallel(
		func() (err error) {
			data.Agent, err = r.loadAgent(ctx, id)
			return err
		},
		func() (err error) {
			in := messaging.ConversationsRequest{Participant: id, Paging: sample}
			data.Conversations, err = messaging.Conversations.Do(ctx, r.Messaging, in)
			return err
		},
		func() (err error) {
			data.Channels, err = messaging.Channels.Do(ctx, r.Messaging, messaging.ChannelsRequest{Participant: id, Paging: sample})
			return err
		},
	)
	if err != nil {
		return views.Page{}, err
	}
	watch := views.EventsOfKind(messaging.EventMessage, messaging.EventCounts, messaging.EventChannel)
	return views.Page{
		Title:   data.Agent.Handle,
		Section: views.Agents,
		Body:    views.AgentShowPage(data),
		Watch:   append(watch, activityOf(data.Agent.ID)),
	}, nil
}
