package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ChannelMemberList shows a channel's settings and members.
func ChannelMemberList(ctx context.Context, r *Request) (views.Page, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return views.Page{}, err
	}
	list, err := messaging.Members.Do(ctx, r.Messaging, messaging.MembersRequest{ChannelRequest: r.addressedChannel(), Paging: r.paging()})
	if err != nil {
		return views.Page{}, err
	}
	watch := []api.Event{{Kind: messaging.EventChannel, ID: info.Channel.ID}}
	for _, id := range list.Own {
		watch = append(watch, activityOf(id))
	}
	data := views.ChannelMemberListData{MemberList: list, Owns: info.Owns, Pager: r.pager(r.Path, list.Paged, len(list.Members))}
	return views.Page{
		Title:   "Members of " + list.Channel.Mark,
		Section: views.Channels,
		Body:    views.ChannelMemberListPage(data),
		Watch:   watch,
	}, nil
}

// ChannelMemberSetRole makes a member a poster or a moderator, or no longer one.
func ChannelMemberSetRole(ctx context.Context, r *Request) (Outcome, error) {
	role := r.Posted.Get("role")
	in := messaging.RoleRequest{
		ChannelRequest: r.addressedChannel(),
		Participant:    r.Param("member"),
		Role:           messaging.Role(role),
		Holds:          r.Posted.Get("holds") == "true",
	}
	member, err := messaging.RoleSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if in.Holds {
		return r.stayOnMembersPage(member.Handle + doneOrAlready(member.Effect, " is now a "+role, " was a "+role+" already")), nil
	}
	return r.stayOnMembersPage(member.Handle + doneOrAlready(member.Effect, " is no longer a "+role, " was not a "+role)), nil
}

// ChannelMemberRemoveForm asks before one of the account's own leaves a channel, or another account is removed from it.
func ChannelMemberRemoveForm(ctx context.Context, r *Request) (views.Page, error) {
	info, err := r.loadChannelInfo(ctx, r.Param("channel"))
	if err != nil {
		return views.Page{}, err
	}
	own, err := r.isOwnMember(ctx)
	if err != nil {
		return views.Page{}, err
	}
	label := "Remove from " + info.Channel.Mark
	effect := "Every agent and session of its account will leave, and any that serves an agent of this team will be detached. " +
		"Only you can invite it back."
	if own {
		label = "Leave " + info.Channel.Mark
		effect = "It will get no more of its messages. " +
			"Once the last of your account has left, you read nothing later there, unless you own it."
	}
	back := views.Channels.Path(info.Channel.ID, "members")
	submit := ui.Button{Label: label, Weight: ui.Destructive}
	return dialog(views.Channels, label+"?", views.ConfirmForm(r.form(nil), effect, back, submit)), nil
}

// ChannelMemberRemove has one of the account's own leave a channel, or removes another account from it.
func ChannelMemberRemove(ctx context.Context, r *Request) (Outcome, error) {
	own, err := r.isOwnMember(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if own {
		return r.leaveChannel(ctx)
	}
	in := messaging.InviteRequest{ChannelRequest: r.addressedChannel(), Participant: r.Param("member")}
	removed, err := messaging.PutOut.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	done := removed.Handle + " is removed from " + removed.Channel.Mark
	already := removed.Handle + " was removed from " + removed.Channel.Mark + " already"
	return r.stayOnMembersPage(doneOrAlready(removed.Effect, done, already)), nil
}

func (r *Request) leaveChannel(ctx context.Context) (Outcome, error) {
	in := r.addressedChannel()
	in.As = r.Param("member")
	left, err := messaging.Leave.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(left.Effect, "Left "+left.Channel.Mark, "Had left "+left.Channel.Mark+" already")
	return Outcome{To: views.Channels.Path(in.Channel), Toast: toast}, nil
}

// isOwnMember reports whether the member that the address names is the account's own.
func (r *Request) isOwnMember(ctx context.Context) (bool, error) {
	_, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Participant: r.Param("member")})
	if messaging.ErrParticipantNotFound.Is(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, nil
}
