package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelList shows the account's channels, beside the one that the address names or else the first.
func ChannelList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Channels.Do(ctx, r.Messaging, messaging.ChannelsRequest{Participant: r.Query.Get("agent"), Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	channel := r.Param("channel")
	data := views.ChannelListData{
		Channels:  list.Channels,
		Pager:     r.pager(string(views.Channels), list.Paged, len(list.Channels), "agent"),
		ListQuery: r.queryWith("agent", "page"),
		Chosen:    channel != "",
	}
	page := views.Page{Title: "Channels", Section: views.Channels, Watch: views.EventsOfKind(messaging.EventChannel, messaging.EventRead)}
	for _, listed := range list.Channels {
		page.Watch = append(page.Watch, messagesIn(listed.ID))
	}
	if channel == "" && len(list.Channels) == 0 {
		page.Body = views.ChannelListPage(data)
		page.Shape = emptyPaneShape
		return page, nil
	}
	if channel == "" {
		channel = list.Channels[0].ID
	}

	data.Open, err = r.loadMessagePane(ctx, channel)
	if err != nil {
		return views.Page{}, err
	}
	data.Open.ReadOnly, err = r.isReadOnly(ctx, data.Open.HistoryPage)
	if err != nil {
		return views.Page{}, err
	}
	if data.Chosen {
		page.Title = views.ChannelName(data.Open.HistoryPage)
	}
	page.Body = views.ChannelListPage(data)
	page.Stream, page.Busy = data.Open.Stream, true
	page.Watch = append(page.Watch, messagesIn(data.Open.Channel.ID))
	return page, nil
}

// isReadOnly reports whether only posters send in the channel, and the owner in person is not one.
// It asks who the posters are only where that decides it.
func (r *Request) isReadOnly(ctx context.Context, history messaging.HistoryPage) (bool, error) {
	if !history.Joined || history.Owns || history.Channel.Mode != messaging.Announce {
		return false, nil
	}
	members, err := messaging.Members.Do(ctx, r.Messaging, messaging.MembersRequest{
		ChannelRequest: messaging.ChannelRequest{Channel: history.Channel.ID},
		Paging:         api.Paging{Limit: 1},
	})
	if err != nil {
		return false, err
	}
	summary, err := r.Summary()
	if err != nil {
		return false, err
	}
	return !slices.Contains(members.Posters, summary.Account.Handle), nil
}
