package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// Overview answers what the agents are doing, and what needs their owner.
// While the messaging service is down, it shows the part that comes from projects.
func Overview(ctx context.Context, r *Request) (views.Page, error) {
	data, err := r.loadOverview(ctx)
	if isOutage(err) {
		return r.overviewWithoutMessaging(ctx, api.AsError(err).Message)
	}
	if err != nil {
		return views.Page{}, err
	}
	return overviewPage(data, views.OverviewPage(data)), nil
}

func (r *Request) overviewWithoutMessaging(ctx context.Context, messagingOutage string) (views.Page, error) {
	needs, err := r.projectNeeds(ctx)
	projectsOutage, err := tolerateOutage(err)
	if err != nil {
		return views.Page{}, err
	}
	data := views.OverviewData{Needs: needs, Outage: strings.TrimSpace(messagingOutage + " " + projectsOutage)}
	return overviewPage(data, views.OverviewWithoutMessagingPage(data)), nil
}

func overviewPage(data views.OverviewData, body templ.Component) views.Page {
	return views.Page{
		Title:   "Overview",
		Count:   len(data.Needs),
		Section: views.Overview,
		Body:    body,
		Partial: data.Outage != "",
		Watch: views.EventsOfKind(
			messaging.EventActivity, messaging.EventMessage, messaging.EventCounts, messaging.EventChannel, projects.EventProject,
		),
	}
}

func (r *Request) loadOverview(ctx context.Context) (views.OverviewData, error) {
	var data views.OverviewData
	var moderatorNeeds, leadNeeds []views.Need
	sample := api.Paging{Limit: sampleSize}
	err := inParallel(
		func() error {
			mostActive, err := r.loadMostActive(ctx, "")
			if err != nil {
				return err
			}
			data.Agents, err = r.withoutReported(ctx, mostActive)
			return err
		},
		func() error {
			list, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Uncounted: true, Paging: sample})
			if err != nil {
				return err
			}
			data.Conversations = list.Conversations
			return nil
		},
		func() error { return r.loadActivityAndSessions(ctx, &data) },
		func() (err error) {
			data.Summary, err = r.Summary()
			if err != nil {
				return err
			}
			moderatorNeeds, err = r.moderationNeeds(ctx, data.Summary.OpenCases)
			return err
		},
		func() (err error) {
			leadNeeds, err = r.projectNeeds(ctx)
			data.Outage, err = tolerateOutage(err)
			return err
		},
	)
	if err != nil {
		return views.OverviewData{}, err
	}
	data.PluginOrigin = r.PluginOrigin()
	data.Needs = slices.Concat(sessionNeeds(data.Activity), moderatorNeeds, ownerNeeds(data.Summary.Account, data.Activity), leadNeeds)
	return data, nil
}
