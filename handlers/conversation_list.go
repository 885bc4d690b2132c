package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ConversationList shows the direct conversations, beside the one that the address names or else the newest.
func ConversationList(ctx context.Context, r *Request) (views.Page, error) {
	channel := r.Param("channel")
	data := views.ConversationListData{ListQuery: r.queryWith("agent", "shared", "show", "page"), Chosen: channel != ""}
	page := views.Page{
		Title:    "Messages",
		Section:  views.Messages,
		PaneOnly: data.Chosen && r.ShownList == data.Address(),
		Watch:    views.EventsOfKind(messaging.EventMessage, messaging.EventRead, messaging.EventTeammates),
	}
	var err error
	if page.PaneOnly {
		data.Open, err = r.loadMessagePane(ctx, channel)
		page.Body = views.ConversationPane(data)
	} else {
		err = r.loadConversationsAndPane(ctx, channel, &data)
		page.Body = views.ConversationListPage(data)
	}
	if err != nil {
		return views.Page{}, err
	}

	open := data.Open
	if data.Shared != nil || open != nil && open.Shared != nil {
		page.Watch = append(page.Watch, sharedAgentEvents()...)
	}
	if open == nil {
		page.Shape = emptyPaneShape
		return page, nil
	}
	page.Stream, page.Busy = open.Stream, true
	if open.Shared != nil {
		page.Shape = sharedPaneShape
	}
	for _, participant := range open.Parties {
		page.Watch = append(page.Watch, activityOf(participant.ID))
	}
	if data.Chosen {
		page.Title = views.ChannelName(open.HistoryPage)
	}
	return page, nil
}

func (r *Request) loadConversationsAndPane(ctx context.Context, channel string, data *views.ConversationListData) error {
	var list messaging.ConversationList
	err := inParallel(
		func() (err error) {
			if r.Query.Get("shared") == "" {
				list, err = r.loadConversations(ctx)
				return err
			}
			in := messaging.SharedConversationsRequest{Participant: r.Query.Get("shared"), Paging: r.paging()}
			theirs, err := messaging.SharedConversations.Do(ctx, r.Messaging, in)
			list, data.Shared = theirs.ConversationList, &theirs.Agent
			return err
		},
		func() (err error) {
			if channel != "" {
				data.Open, err = r.loadMessagePane(ctx, channel)
			}
			return err
		},
	)
	if err != nil {
		return err
	}
	data.Conversations = list.Conversations
	data.Pager = r.pager(string(views.Messages), list.Paged, len(list.Conversations), "agent", "shared", "show")
	if data.Open == nil && len(list.Conversations) > 0 {
		data.Open, err = r.loadMessagePane(ctx, list.Conversations[0].Channel)
	}
	return err
}

// loadConversations filters by part of a handle, or failing that by one of the account's own participants, as a link does.
func (r *Request) loadConversations(ctx context.Context) (messaging.ConversationList, error) {
	filter := strings.TrimSpace(r.Query.Get("agent"))
	if r.Query.Get("show") == views.ShowForYou {
		return messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{ForYou: true, Query: filter, Paging: r.paging()})
	}
	byHandle, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Query: filter, Paging: r.paging()})
	if err != nil || filter == "" || len(byHandle.Conversations) > 0 {
		return byHandle, err
	}
	byID, err := messaging.Conversations.Do(ctx, r.Messaging, messaging.ConversationsRequest{Participant: filter, Paging: r.paging()})
	if messaging.ErrParticipantNotFound.Is(err) {
		return byHandle, nil
	}
	return byID, err
}
