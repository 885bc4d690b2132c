package handlers

import (
	"context"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// MessageNew asks what the owner wants to say in person, and to whom.
func MessageNew(_ context.Context, r *Request) (views.Page, error) {
	return views.Page{Title: "Write a message", Section: views.Messages, Dialog: true, Body: views.MessageNewForm(r.addressed("to", once()))}, nil
}

// addressed is a form with one field filled in from the address. Its action keeps that, since a draft belongs to one recipient.
func (r *Request) addressed(field string, values url.Values) *ui.Form {
	values.Set(field, r.Query.Get(field))
	form := r.form(values)
	form.Action = views.WithQuery(r.Path, r.only(field))
	return form
}

// MessageSend sends from the owner in person: in the channel that the address names, or else to whom the form does.
func MessageSend(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.SendRequest{To: r.Posted.Get("to"), Channel: r.Param("channel"), Text: api.UnixLines(r.Posted.Get("text"))}
	// The same words from the same form are one message. Other words are another, even after a time-out.
	in.ClientID = api.Fingerprint(r.Posted.Get("client_id") + in.To + in.Text)
	if in.Channel != "" {
		in.To = ""
	}
	to, err := r.recipient(ctx, in.To)
	if err != nil {
		return Outcome{}, err
	}
	in.To = to
	sent, err := messaging.Send.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if in.Channel != "" {
		return Outcome{To: r.Path + "?wrote=1"}, nil
	}
	about, _ := r.about(ctx, sent.Message.Channel)
	return Outcome{To: views.ChannelPath(sent.Message.Channel, about.Channel.Mark == "") + "?wrote=1"}, nil
}

// recipient is whom a typed name means. As in a search, a bare name is one of the account's own if it has one. With an @ it is a handle.
func (r *Request) recipient(ctx context.Context, typed string) (string, error) {
	name := strings.TrimSpace(typed)
	if name == "" || strings.ContainsAny(name, "@/#") {
		return typed, nil
	}
	own, err := r.agent(ctx, name)
	if messaging.ErrParticipantNotFound.Is(err) || own.Presence == messaging.Over {
		return typed, nil
	}
	return own.Handle, err
}

// about loads a conversation or a channel with next to none of its messages.
func (r *Request) about(ctx context.Context, channel string) (views.Reading, error) {
	history, err := messaging.History.Do(ctx, r.Messaging, messaging.HistoryRequest{Channel: channel, Before: new(int64)})
	return views.Reading{HistoryPage: history}, err
}
