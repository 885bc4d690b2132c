package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelList shows the account's channels, beside the one that the address names or else the first.
func ChannelList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Channels.Do(ctx, r.Messaging, messaging.ChannelsRequest{Participant: r.Query.Get("agent"), Paging: r.paging()})
	channel := r.Param("room")
	d := views.ChannelsData{
		Channels: list.Channels, ListQuery: r.only("agent", "page"), Chosen: channel != "",
		Pager: r.pager(string(views.Channels), list.Paged, len(list.Channels), "agent"),
	}
	page := views.Page{Title: "Channels", Section: views.Channels, Watch: views.Any(messaging.EventChannel)}
	if channel == "" && len(list.Channels) > 0 {
		channel = list.Channels[0].ID
	}
	if err == nil && channel != "" {
		d.Open, page.Stream, err = r.reading(ctx, channel, "agent", "page")
	}
	if d.Open != nil {
		page.Watch = append(page.Watch, api.Event{Kind: messaging.EventMessage, ID: d.Open.Channel.ID})
	}
	page.Body = views.ChannelsPage(d)
	return page, err
}
