package handlers

import (
	"cmp"
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// ChannelInviteAsk asks whom to invite.
func ChannelInviteAsk(ctx context.Context, r *Request) (views.Page, error) {
	about, err := r.about(ctx, r.Param("channel"))
	return channelSheet("Invite an account", views.ChannelInviteForm(r.form(nil), about.Channel)), err
}

// ChannelInvite lets another account join a private channel.
func ChannelInvite(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.InviteRequest{ChannelRequest: r.room(), Participant: r.Posted.Get("participant")}
	out, err := messaging.Invite.Do(ctx, r.Messaging, in)
	// A service elsewhere may not say whom it invited.
	who := cmp.Or(out.Handle, in.Participant)
	switch out.Because {
	case messaging.IsOwnAccount:
		return r.onMembersPage("That is your own account, which needs no invitation. Use Add an agent"), err
	case messaging.IsMember:
		return r.onMembersPage(who + " is in " + out.Channel.Mark + " already"), err
	case messaging.HasBlocked:
		return r.onMembersPage(who + " does not take invitations from your account"), err
	}
	return r.onMembersPage(told(out.Effect, "Invited "+who, who+" has an invitation already")), err
}

// InvitationWithdraw takes back an invitation.
func InvitationWithdraw(ctx context.Context, r *Request) (Outcome, error) {
	const already = "That invitation had ended already"
	in := messaging.InviteRequest{ChannelRequest: r.room(), Participant: r.Posted.Get("participant")}
	out, err := messaging.Withdraw.Do(ctx, r.Messaging, in)
	// The invitation was all that made a private account's id known.
	if messaging.ErrParticipantNotFound.Is(err) {
		return r.onMembersPage(already), nil
	}
	return r.onMembersPage(told(out.Effect, "The invitation is withdrawn", already)), err
}

// InvitationDecline turns one down.
func InvitationDecline(ctx context.Context, r *Request) (Outcome, error) {
	gone := Outcome{To: string(views.Channels), Toast: "That invitation is no longer open"}
	// The call that declines also leaves, which an old page's button must not do once the invitation has been accepted.
	about, err := r.about(ctx, r.Param("channel"))
	if err != nil && !messaging.ErrChannelNotFound.Is(err) {
		return Outcome{}, err
	}
	if !about.Invited {
		return gone, nil
	}
	out, err := messaging.Leave.Do(ctx, r.Messaging, r.room())
	if messaging.ErrChannelNotFound.Is(err) {
		return gone, nil
	}
	return Outcome{To: gone.To, Toast: told(out.Effect, "Declined", gone.Toast)}, err
}
