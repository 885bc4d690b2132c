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

// ChannelJoinForm asks who joins which channel.
func ChannelJoinForm(_ context.Context, r *Request) (views.Page, error) {
	return dialog(views.Channels, "Join a channel", views.ChannelJoinForm(r.prefilledForm("channel", url.Values{}))), nil
}

// ChannelJoin joins the owner in person, or one of the account's agents or sessions.
func ChannelJoin(ctx context.Context, r *Request) (Outcome, error) {
	joined, err := messaging.Join.Do(ctx, r.Messaging, messaging.ChannelRequest{
		Channel: r.Posted.Get("channel"),
		Acting:  messaging.Acting{As: strings.TrimSpace(r.Posted.Get("as"))},
	})
	if messaging.ErrRemovedFromChannel.Is(err) {
		refusal := *api.AsError(err)
		refusal.Message = inReadersZone(ui.WithNow(ctx, r.Now), refusal.Message)
		return Outcome{}, &refusal
	}
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(joined.Effect, "Joined "+joined.Channel.Mark, "Already in "+joined.Channel.Mark)
	return Outcome{To: views.Channels.Path(joined.Channel.ID), Toast: toast}, nil
}

var utcTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// inReadersZone rewrites the exact time that a refusal gives to programs, if it has one.
func inReadersZone(ctx context.Context, message string) string {
	found := utcTime.FindString(message)
	at, err := time.Parse(time.RFC3339, found)
	if err != nil {
		return message
	}
	return strings.Replace(message, found, ui.Exact(ctx, at), 1)
}
