package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// sampleSize is how many rows a page shows of a list that has a page of its own.
const sampleSize = 6

// Overview answers what the agents are doing, and what needs their owner.
func Overview(ctx context.Context, r *Request) (views.Page, error) {
	sample := api.Paging{Limit: sampleSize}
	agents, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Order: messaging.ByActivity, Paging: sample})
	if err != nil {
		return views.Page{}, err
	}
	recent, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Paging: sample})
	if err != nil {
		return views.Page{}, err
	}
	summary, err := r.Summary()
	return views.Page{
		Title: "Overview", Section: views.Overview, Watch: views.Any(messaging.EventActivity, messaging.EventMessage),
		Body: views.OverviewPage(views.OverviewData{Summary: summary, Agents: agents.Participants, Conversations: recent.Conversations, Origin: r.Origin}),
	}, err
}
