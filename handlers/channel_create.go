package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelCreateForm asks for a new channel's name.
func ChannelCreateForm(_ context.Context, r *Request) (views.Page, error) {
	return dialog(views.Channels, "New channel", views.ChannelCreateForm(r.form(newClientID()))), nil
}

// ChannelCreate creates a channel, with the owner in person as its first member.
func ChannelCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CreateRequest{
		Name:        r.Posted.Get("name"),
		Description: r.Posted.Get("description"),
		Kind:        messaging.ChannelKind(r.Posted.Get("kind")),
		ClientID:    r.Posted.Get("client_id"),
	}
	if in.Kind == messaging.PublicChannel {
		const consequence = "Anyone with an account will be able to join it and read all that is said. It cannot be made private later."
		if err := r.requireConfirmation(consequence); err != nil {
			return Outcome{}, err
		}
	}
	created, err := messaging.Create.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(created.Effect, "Created "+created.Channel.Mark, created.Channel.Mark+" was created already")
	return Outcome{To: views.Channels.Path(created.Channel.ID), Toast: toast}, nil
}
