package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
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
			if err != nil {
				return err
			}
			if err := r.loadAgentWebhook(ctx, &data); err != nil {
				return err
			}
			if err := r.loadAgentUsage(ctx, &data); err != nil {
				return err
			}
			data.WorkOutage, err = tolerateOutage(r.loadSessionWork(ctx, &data))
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
		func() (err error) {
			data.Reach, err = messaging.Reach.Do(ctx, r.Messaging, messaging.ReachRequest{Participant: id})
			return err
		},
	)
	if messaging.ErrParticipantNotFound.Is(err) {
		return r.agentSharedShow(ctx, err)
	}
	if err != nil {
		return views.Page{}, err
	}
	watch := views.EventsOfKind(messaging.EventMessage, messaging.EventCounts, messaging.EventChannel, messaging.EventLoop)
	watch = slices.Concat(watch, alertEvents, teammateEvents)
	if data.Agent.State != "" {
		watch = append(watch, views.EventsOfKind(projects.EventProject, projects.EventWork)...)
	}
	return views.Page{
		Title:   data.Agent.Handle,
		Section: views.Agents,
		Body:    views.AgentShowPage(data),
		Partial: data.WorkOutage != "",
		Watch:   append(watch, activityOf(data.Agent.ID)),
	}, nil
}

func (r *Request) loadAgentWebhook(ctx context.Context, data *views.AgentShowData) error {
	if !views.CanHaveWebhook(data.Agent) || !r.Offers(views.Agents.Path(data.Agent.ID, "webhook")) {
		return nil
	}
	list, err := messaging.Webhooks.Do(ctx, r.Messaging, messaging.WebhooksRequest{Participant: data.Agent.ID})
	if err != nil {
		return err
	}
	data.Webhooks = list.Webhooks
	return nil
}

func (r *Request) loadAgentUsage(ctx context.Context, data *views.AgentShowData) (err error) {
	if !r.Offers(views.Agents.Path(data.Agent.ID, "budget")) {
		return nil
	}
	data.Usage, err = messaging.GetUsage.Do(ctx, r.Messaging, messaging.UsageRequest{Participant: data.Agent.ID})
	return err
}

// loadSessionWork asks only about a reported session, since no other is an agent of its own in a project.
func (r *Request) loadSessionWork(ctx context.Context, data *views.AgentShowData) error {
	if data.Agent.State == "" {
		return nil
	}
	work, err := projects.SessionWork.Do(ctx, r.Projects, projects.SessionWorkRequest{ID: data.Agent.ID})
	if err != nil {
		return err
	}
	data.Work = work.Projects
	return nil
}
