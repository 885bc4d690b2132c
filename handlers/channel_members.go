package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ChannelMembers shows a channel's settings and members.
func ChannelMembers(ctx context.Context, r *Request) (views.Page, error) {
	about, err := r.about(ctx, r.Param("channel"))
	if err != nil {
		return views.Page{}, err
	}
	list, err := messaging.Members.Do(ctx, r.Messaging, messaging.MembersRequest{ChannelRequest: r.room(), Paging: r.paging()})
	watch := []api.Event{{Kind: messaging.EventChannel, ID: about.Channel.ID}}
	for _, id := range list.Own {
		watch = append(watch, api.Event{Kind: messaging.EventActivity, ID: id})
	}
	d := views.MembersData{MemberList: list, Owns: about.Owns, Pager: r.pager(r.Path, list.Paged, len(list.Members))}
	return views.Page{Title: "Members of " + list.Channel.Mark, Section: views.Channels, Body: views.MembersPage(d), Watch: watch}, err
}

// onMembersPage follows an act that the channel's members page shows.
func (r *Request) onMembersPage(toast string) Outcome {
	return Outcome{To: views.Channels.Path(r.Param("channel"), "members"), Toast: toast, Stay: true}
}

// MemberRoleSet makes a member a poster or a moderator, or no longer one.
func MemberRoleSet(ctx context.Context, r *Request) (Outcome, error) {
	role := r.Posted.Get("role")
	in := messaging.RoleRequest{
		ChannelRequest: r.room(), Participant: r.Param("member"), Role: messaging.Role(role), Holds: r.Posted.Get("holds") == "true",
	}
	out, err := messaging.RoleSet.Do(ctx, r.Messaging, in)
	if in.Holds {
		return r.onMembersPage(out.Handle + told(out.Effect, " is now a "+role, " was a "+role+" already")), err
	}
	return r.onMembersPage(out.Handle + told(out.Effect, " is no longer a "+role, " was not a "+role)), err
}

// ownMember reports whether the member that the address names is the account's own.
func (r *Request) ownMember(ctx context.Context) (bool, error) {
	_, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Participant: r.Param("member")})
	if messaging.ErrParticipantNotFound.Is(err) {
		return false, nil
	}
	return true, err
}

// MemberLeaveAsk asks before one of the account's own leaves a channel, or another account is removed from it.
func MemberLeaveAsk(ctx context.Context, r *Request) (views.Page, error) {
	about, err := r.about(ctx, r.Param("channel"))
	if err != nil {
		return views.Page{}, err
	}
	own, err := r.ownMember(ctx)
	mark := about.Channel.Mark
	label, effect := "Leave "+mark, "It will get no more of its messages. Once the last of your account has left, you read nothing later there, unless you own it."
	if !own {
		label, effect = "Remove from "+mark, "Every agent and session of its account will leave, "+
			"and any that serves an agent of this team will be detached. Only you can invite it back."
	}
	return channelSheet(label+"?", views.Ask(r.form(nil), effect, views.Channels.Path(about.Channel.ID, "members"), ui.Button{Label: label, Weight: ui.Destructive})), err
}

// MemberLeave takes a member out of a channel.
func MemberLeave(ctx context.Context, r *Request) (Outcome, error) {
	own, err := r.ownMember(ctx)
	if err != nil {
		return Outcome{}, err
	}
	in := r.room()
	if !own {
		out, err := messaging.PutOut.Do(ctx, r.Messaging, messaging.InviteRequest{ChannelRequest: in, Participant: r.Param("member")})
		return r.onMembersPage(out.Handle + told(out.Effect, " is removed from "+out.Channel.Mark, " was removed from "+out.Channel.Mark+" already")), err
	}
	in.As = r.Param("member")
	out, err := messaging.Leave.Do(ctx, r.Messaging, in)
	toast := told(out.Effect, "Left "+out.Channel.Mark, "Had left "+out.Channel.Mark+" already")
	return Outcome{To: views.Channels.Path(in.Channel), Toast: toast}, err
}
