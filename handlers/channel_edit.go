package handlers

import (
	"context"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

func channelSheet(title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: views.Channels, Dialog: true, Body: body}
}

// room is the channel that the address names, as a call names it.
func (r *Request) room() messaging.ChannelRequest {
	return messaging.ChannelRequest{Channel: r.Param("channel")}
}

// ChannelNew asks for a new channel's name.
func ChannelNew(_ context.Context, r *Request) (views.Page, error) {
	return channelSheet("New channel", views.ChannelNewForm(r.form(once()))), nil
}

// ChannelCreate makes a channel, with the owner in person as its first member.
func ChannelCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CreateRequest{
		Name: r.Posted.Get("name"), Description: r.Posted.Get("description"), Kind: messaging.ChannelKind(r.Posted.Get("kind")),
		ClientID: r.Posted.Get("client_id"),
	}
	if in.Kind == messaging.PublicChannel {
		if err := r.confirmed("Anyone with an account will be able to join it and read all that is said. It cannot be made private later."); err != nil {
			return Outcome{}, err
		}
	}
	made, err := messaging.Create.Do(ctx, r.Messaging, in)
	toast := told(made.Effect, "Created "+made.Channel.Mark, made.Channel.Mark+" was created already")
	return Outcome{To: views.Channels.Path(made.Channel.ID), Toast: toast}, err
}

// ChannelEdit shows a channel's settings for editing.
func ChannelEdit(ctx context.Context, r *Request) (views.Page, error) {
	about, err := r.about(ctx, r.Param("channel"))
	return channelSheet("Edit "+about.Channel.Mark, views.ChannelEditForm(r.editForm(about.Channel.Fields()), about.Channel)), err
}

// ChannelUpdate saves the settings that were edited.
func ChannelUpdate(ctx context.Context, r *Request) (Outcome, error) {
	saved, err := messaging.ChannelSet.Do(ctx, r.Messaging, messaging.ChannelSetRequest{
		ChannelRequest: r.room(), Expected: r.expected(), Description: edited[string](r, "description"), Mode: edited[messaging.Mode](r, "mode"),
		Listed: editedAs(r, "listed", func(text string) *bool { return new(text != "") }).Value,
	})
	return r.onMembersPage(told(saved.Effect, "Saved "+saved.Channel.Mark, "Nothing changed in "+saved.Channel.Mark)), err
}
