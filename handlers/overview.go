package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// Overview answers what the agents are doing, and what needs their owner.
// While the messaging service is down, it shows the part that comes from projects.
func Overview(ctx context.Context, r *Request) (views.Page, error) {
	data, err := r.loadOverview(ctx)
	if api.IsOutage(err) {
		return r.overviewWithoutMessaging(ctx, api.AsError(err).Message)
	}
	if err != nil {
		return views.Page{}, err
	}
	return overviewPage(data, views.OverviewPage(data)), nil
}

func (r *Request) overviewWithoutMessaging(ctx context.Context, messagingOutage string) (views.Page, error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	projectsOutage, err := tolerateOutage(err)
	if err != nil {
		return views.Page{}, err
	}
	needs := append(reviewNeeds(list.Projects), briefNeeds(list.Projects)...)
	data := views.OverviewData{Needs: needs, Outage: strings.TrimSpace(messagingOutage + " " + projectsOutage)}
	return overviewPage(data, views.OverviewWithoutMessagingPage(data)), nil
}

func overviewPage(data views.OverviewData, body templ.Component) views.Page {
	return views.Page{
		Title:   "Overview",
		Count:   len(data.Needs) + len(data.Chores),
		Section: views.Overview,
		Body:    body,
		Partial: data.Outage+data.WorkOutage != "",
		Watch: views.EventsOfKind(
			messaging.EventActivity, messaging.EventMessage, messaging.EventCounts, messaging.EventChannel, messaging.EventRead,
			projects.EventProject, projects.EventWork, identity.EventAdmin, identity.EventReset,
		),
	}
}

func (r *Request) loadOverview(ctx context.Context) (views.OverviewData, error) {
	var data views.OverviewData
	var caseNeeds, removalNeeds, noticeNeeds []views.Need
	var joined []projects.Listing
	sample := api.Paging{Limit: sampleSize}
	err := inParallel(
		func() error { return r.loadAgentsNow(ctx, &data) },
		func() error {
			list, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Uncounted: true, Paging: sample})
			if err != nil {
				return err
			}
			data.Conversations = list.Conversations
			return nil
		},
		func() (err error) {
			data.Activity, err = messaging.Activity.Do(ctx, r.Messaging, messaging.ActivityRequest{Zone: r.Now.Location().String()})
			return err
		},
		func() (err error) {
			data.Summary, err = r.Summary()
			if err != nil {
				return err
			}
			if r.hasInbox() {
				data.Inbox, err = r.loadInboxSample(ctx, data.Summary.Inbox)
				return err
			}
			caseNeeds, err = r.openCaseNeeds(ctx, data.Summary.OpenCases)
			return err
		},
		func() (err error) {
			removalNeeds, err = r.ownRemovalNeeds(ctx)
			return err
		},
		func() (err error) {
			noticeNeeds, err = r.noticeNeeds(ctx)
			return err
		},
		func() error {
			list, err := projects.List.Do(ctx, r.Projects, api.None{})
			joined = list.Projects
			data.Outage, err = tolerateOutage(err)
			return err
		},
	)
	if err != nil {
		return views.OverviewData{}, err
	}
	data.PluginOrigin = r.PluginOrigin()
	// What the inbox lists is not counted again. It holds no work from another installation's projects.
	if !r.hasInbox() {
		data.Needs = append(sessionNeeds(data.Activity), caseNeeds...)
	}
	if !r.hasInbox() || r.Projects.URL != r.Messaging.URL {
		data.Needs = append(data.Needs, reviewNeeds(joined)...)
	}
	data.Needs = slices.Concat(noticeNeeds, data.Needs)
	data.Chores = slices.Concat(removalNeeds, ownerNeeds(data.Summary.Account, data.Activity), briefNeeds(joined))
	if len(data.Inbox)+len(data.Needs) == 0 {
		data.Needs, data.Chores = data.Chores, nil
	}
	return data, nil
}

// hasInbox is false for a vendor's messaging service. It knows best after a call to that.
func (r *Request) hasInbox() bool { return r.Offers(string(views.Inbox)) }

func (r *Request) loadInboxSample(ctx context.Context, open int) ([]api.InboxItem, error) {
	const shown = 4
	if open == 0 {
		return nil, nil
	}
	list, err := messaging.InboxList.Do(ctx, r.Messaging, messaging.InboxListRequest{Paging: api.Paging{Limit: shown}})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
