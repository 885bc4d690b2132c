package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// MessageAnswer answers a question with the choice that was pressed. The same choice twice is one answer.
func MessageAnswer(ctx context.Context, r *Request) (Outcome, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return Outcome{}, err
	}
	in := messaging.SendRequest{Channel: info.Channel.ID, ReplyTo: r.Posted.Get("reply_to"), Text: r.Posted.Get("text")}
	in.ClientID = api.Fingerprint(in.ReplyTo + in.Text)
	sent, err := messaging.Send.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{
		To:    views.ChannelPath(info.Channel.ID, info.Channel.Kind == messaging.DirectChannel),
		Toast: doneOrAlready(sent.Effect, "Answered", "You had answered already"),
		Stay:  true,
	}, nil
}
