package handlers

import (
	"cmp"
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelList shows the account's channels, beside the one that the address names or else the first.
func ChannelList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Channels.Do(ctx, r.Messaging, messaging.ChannelsRequest{Participant: r.Query.Get("agent"), Paging: r.paging()})
	channel := r.Param("channel")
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
		d.Open.Muted, err = r.muted(ctx, d.Open.HistoryPage)
		if d.Chosen {
			page.Title = d.Open.Name()
		}
	}
	page.Body, page.Shape = views.ChannelsPage(d), readingShape(d.Open)
	return page, err
}

// muted asks who the posters are only where that decides whether the owner in person may send.
func (r *Request) muted(ctx context.Context, h messaging.HistoryPage) (bool, error) {
	if !h.Joined || h.Owns || h.Channel.Mode != messaging.Announce {
		return false, nil
	}
	list, err := messaging.Members.Do(ctx, r.Messaging, messaging.MembersRequest{ChannelRequest: messaging.ChannelRequest{Channel: h.Channel.ID}, Paging: api.Paging{Limit: 1}})
	summary, summaryErr := r.Summary()
	return !slices.Contains(list.Posters, summary.Account.Handle), cmp.Or(err, summaryErr)
}
