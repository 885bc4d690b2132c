package handlers

import (
	"cmp"
	"context"
	"net/url"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

func channelSheet(title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: views.Channels, Sheet: true, Body: body}
}

// room is the channel that the address names, as a call names it.
func (r *Request) room() messaging.ChannelRequest {
	return messaging.ChannelRequest{Channel: r.Param("room")}
}

// ChannelNew asks for a new channel's name.
func ChannelNew(_ context.Context, r *Request) (views.Page, error) {
	return channelSheet("New channel", views.ChannelNewForm(r.form(nil))), nil
}

// ChannelCreate makes a channel, with the owner in person as its first member.
func ChannelCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CreateRequest{Name: r.Posted.Get("name"), Description: r.Posted.Get("description"), Kind: messaging.ChannelKind(r.Posted.Get("kind"))}
	if in.Kind == messaging.PublicChannel {
		if err := r.confirmed("Anyone with an account will be able to join it and read all that is said. It cannot be made private later."); err != nil {
			return Outcome{}, err
		}
	}
	made, err := messaging.Create.Do(ctx, r.Messaging, in)
	return Outcome{To: views.Channels.Path(made.Channel.ID), Toast: "Created " + made.Channel.Mark}, err
}

func channelFields(c messaging.Channel) fields {
	return fields{"description": c.Description, "mode": string(c.Mode), "listed": api.Ticked(c.Listed)}
}

// ChannelEdit shows a channel's settings for editing.
func ChannelEdit(ctx context.Context, r *Request) (views.Page, error) {
	about, err := r.about(ctx, r.Param("room"))
	return channelSheet("Edit "+about.Channel.Mark, views.ChannelEditForm(r.editForm(channelFields(about.Channel)), about.Channel)), err
}

// ChannelUpdate saves the settings that were edited.
func ChannelUpdate(ctx context.Context, r *Request) (Outcome, error) {
	about, err := r.about(ctx, r.Param("room"))
	if err = cmp.Or(err, r.uncontested(channelFields(about.Channel))); err != nil {
		return Outcome{}, err
	}
	saved, err := messaging.ChannelSet.Do(ctx, r.Messaging, messaging.ChannelSetRequest{
		ChannelRequest: r.room(), Description: edited[string](r, "description"), Mode: edited[messaging.Mode](r, "mode"),
		Listed: editedAs(r, "listed", func(text string) *bool { return new(text != "") }).Value,
	})
	return Outcome{To: views.Channels.Path(saved.Channel.ID, "members"), Toast: "Saved " + saved.Channel.Mark, Stay: true}, err
}

// ChannelJoinAsk asks who joins which channel.
func ChannelJoinAsk(_ context.Context, r *Request) (views.Page, error) {
	return channelSheet("Join a channel", views.ChannelJoinForm(r.addressed("channel", url.Values{}))), nil
}

// ChannelJoin joins the owner in person, or one of the account's agents or sessions.
func ChannelJoin(ctx context.Context, r *Request) (Outcome, error) {
	joined, err := messaging.Join.Do(ctx, r.Messaging, messaging.ChannelRequest{Channel: r.Posted.Get("channel"), Acting: messaging.Acting{As: r.Posted.Get("as")}})
	return Outcome{To: views.Channels.Path(joined.Channel.ID), Toast: "Joined " + joined.Channel.Mark}, err
}

// ChannelInviteAsk asks whom to invite.
func ChannelInviteAsk(ctx context.Context, r *Request) (views.Page, error) {
	about, err := r.about(ctx, r.Param("room"))
	return channelSheet("Invite an account", views.ChannelInviteForm(r.form(nil), about.Channel)), err
}

// ChannelInvite lets another account join a private channel.
func ChannelInvite(ctx context.Context, r *Request) (Outcome, error) {
	_, err := messaging.Invite.Do(ctx, r.Messaging, messaging.InviteRequest{ChannelRequest: r.room(), Participant: r.Posted.Get("participant")})
	return Outcome{To: views.Channels.Path(r.Param("room"), "members"), Toast: "Invited " + r.Posted.Get("participant"), Stay: true}, err
}

// InvitationWithdraw takes back an invitation.
func InvitationWithdraw(ctx context.Context, r *Request) (Outcome, error) {
	_, err := messaging.PutOut.Do(ctx, r.Messaging, messaging.InviteRequest{ChannelRequest: r.room(), Participant: r.Posted.Get("participant")})
	return Outcome{To: views.Channels.Path(r.Param("room"), "members"), Toast: "The invitation is withdrawn", Stay: true}, err
}

// InvitationDecline turns one down.
func InvitationDecline(ctx context.Context, r *Request) (Outcome, error) {
	_, err := messaging.Leave.Do(ctx, r.Messaging, r.room())
	return Outcome{To: string(views.Channels), Toast: "Declined"}, err
}
