package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// MessageSendForm asks what the owner wants to say in person, and to whom.
func MessageSendForm(ctx context.Context, r *Request) (views.Page, error) {
	suggestions, err := r.suggestRecipients(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.Messages, "Write a message", views.MessageSendForm(r.prefilledForm("to", newClientID()), suggestions)), nil
}

// MessageSend sends from the owner in person, to whom the form names.
func MessageSend(ctx context.Context, r *Request) (Outcome, error) {
	recipient, err := r.findRecipient(ctx, r.Posted.Get("to"))
	if err != nil {
		return Outcome{}, err
	}
	in := r.postedMessage()
	in.To = recipient
	sent, err := messaging.Send.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	// The message is sent whether or not this answers. Without an answer, its channel is taken for a direct conversation.
	info, _ := r.loadChannelInfo(ctx, sent.Message.Channel)
	return Outcome{To: views.ChannelPath(sent.Message.Channel, info.Channel.Mark == "") + "?wrote=1"}, nil
}

// MessageSendInChannel sends from the owner in person, in the conversation or the channel that the address names.
func MessageSendInChannel(ctx context.Context, r *Request) (Outcome, error) {
	in := r.postedMessage()
	in.Channel = r.Param("channel")
	sent, err := messaging.Send.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.Path + "?wrote=1", Sent: sent.Message.Seq}, nil
}

func (r *Request) postedMessage() messaging.SendRequest {
	text, replyTo := api.UnixLines(r.Posted.Get("text")), r.Posted.Get("reply_to")
	// The same words from the same form are one message. Other words are another, even after a time-out.
	id := api.Fingerprint(r.Posted.Get("client_id") + r.Posted.Get("to") + replyTo + text)
	return messaging.SendRequest{Text: text, ReplyTo: replyTo, ClientID: id}
}

// findRecipient returns whom a typed name means. As in a search, a bare name is one of the account's own if it has one.
// With an @ it is a handle.
func (r *Request) findRecipient(ctx context.Context, typed string) (string, error) {
	name := strings.TrimSpace(typed)
	if name == "" || strings.ContainsAny(name, "@/#") {
		return r.inPersonIfTeammate(ctx, typed)
	}
	own, err := r.loadAgent(ctx, name)
	if messaging.ErrParticipantNotFound.Is(err) {
		return r.inPersonIfTeammate(ctx, typed)
	}
	if err != nil {
		return "", err
	}
	if own.Presence == messaging.Over {
		return typed, nil
	}
	return own.Handle, nil
}
