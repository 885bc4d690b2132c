package handlers

import (
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ChannelJoinAsk asks who joins which channel.
func ChannelJoinAsk(_ context.Context, r *Request) (views.Page, error) {
	return channelSheet("Join a channel", views.ChannelJoinForm(r.addressed("channel", url.Values{}))), nil
}

// ChannelJoin joins the owner in person, or one of the account's agents or sessions.
func ChannelJoin(ctx context.Context, r *Request) (Outcome, error) {
	as := messaging.Acting{As: strings.TrimSpace(r.Posted.Get("as"))}
	joined, err := messaging.Join.Do(ctx, r.Messaging, messaging.ChannelRequest{Channel: r.Posted.Get("channel"), Acting: as})
	if messaging.ErrRemovedFromChannel.Is(err) {
		return Outcome{}, r.inReadersZone(ctx, *api.AsError(err))
	}
	toast := told(joined.Effect, "Joined "+joined.Channel.Mark, "Already in "+joined.Channel.Mark)
	return Outcome{To: views.Channels.Path(joined.Channel.ID), Toast: toast}, err
}

var exactTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// inReadersZone rewrites the exact time that a refusal gives to programs.
func (r *Request) inReadersZone(ctx context.Context, refusal api.Error) error {
	exact := exactTime.FindString(refusal.Message)
	if at, err := time.Parse(time.RFC3339, exact); err == nil {
		refusal.Message = strings.Replace(refusal.Message, exact, ui.Exact(ui.WithNow(ctx, r.Now), at), 1)
	}
	return &refusal
}
