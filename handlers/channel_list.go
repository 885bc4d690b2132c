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
	channel := r.Param("channel")
	data := views.ChannelListData{ListQuery: r.queryWith("agent", "page"), Chosen: channel != ""}
	page := views.Page{
		Title:    "Channels",
		Section:  views.Channels,
		PaneOnly: data.Chosen && r.ShownList == data.Address(),
		Watch:    views.EventsOfKind(messaging.EventChannel, messaging.EventRead),
	}
	if !page.PaneOnly {
		in := messaging.ChannelsRequest{Participant: r.Query.Get("agent"), Paging: r.paging()}
		list, err := messaging.Channels.Do(ctx, r.Messaging, in)
		if err != nil {
			return views.Page{}, err
		}
		data.Channels, data.Pager = list.Channels, r.pager(string(views.Channels), list.Paged, len(list.Channels), "agent")
	}
	for _, listed := range data.Channels {
		page.Watch = append(page.Watch, messagesIn(listed.ID))
	}
	if channel == "" && len(data.Channels) == 0 {
		page.Body = views.ChannelListPage(data)
		page.Shape = emptyPaneShape
		return page, nil
	}
	if channel == "" {
		channel = data.Channels[0].ID
	}

	var err error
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
	if page.PaneOnly {
		page.Body = views.ChannelPane(data)
	}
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
