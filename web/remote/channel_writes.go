package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// withOwnMark gives the channel in a write's answer its mark. The write is done, so a list that cannot be read is no failure.
func (e emulator) withOwnMark(ctx context.Context, channel messaging.Channel) messaging.Channel {
	list, _, _ := e.readParticipants(ctx)
	return withMark(channel, list.Account.Handle)
}

// currentMembers returns a fresh export and who is in a channel, to tell whether a write changes anything: the service does not say.
// Either may be nil.
func (e emulator) currentMembers(ctx context.Context, name string) (*export, []messaging.Participant) {
	e.cache.forget()
	export := e.exportIfQuick(ctx)
	if export == nil {
		return nil, nil
	}
	channel, err := export.channel(name)
	if err != nil {
		return export, nil
	}
	return export, channel.Members
}

// createChannel leaves out client_id, which is ours.
func (e emulator) createChannel(ctx context.Context, in messaging.CreateRequest) (messaging.ChannelAnswer, error) {
	in.ClientID = ""
	out, err := write(ctx, e, messaging.Create, in)
	if err != nil {
		return messaging.ChannelAnswer{}, err
	}
	out.Channel = e.withOwnMark(ctx, out.Channel)
	return out, nil
}

func (e emulator) join(ctx context.Context, in messaging.ChannelRequest) (messaging.ChannelAnswer, error) {
	return e.setMembership(ctx, in, true)
}

func (e emulator) leave(ctx context.Context, in messaging.ChannelRequest) (messaging.ChannelAnswer, error) {
	return e.setMembership(ctx, in, false)
}

func (e emulator) setMembership(ctx context.Context, in messaging.ChannelRequest, isMember bool) (messaging.ChannelAnswer, error) {
	export, members := e.currentMembers(ctx, in.Channel)
	wasMember := slices.ContainsFunc(members, func(member messaging.Participant) bool {
		if in.As == "" {
			return export.isOwner(member)
		}
		return isNamed(member.ID, member.Handle, in.As)
	})
	call := messaging.Leave
	if isMember {
		call = messaging.Join
	}
	out, err := write(ctx, e, call, in)
	if err != nil {
		return messaging.ChannelAnswer{}, err
	}
	out.Channel = e.withOwnMark(ctx, out.Channel)
	out.Unchanged = members != nil && wasMember == isMember
	return out, nil
}

// invite can tell a member from a newcomer, but not who has an invitation already.
func (e emulator) invite(ctx context.Context, in messaging.InviteRequest) (messaging.InviteAnswer, error) {
	export, members := e.currentMembers(ctx, in.Channel)
	out, err := write(ctx, e, messaging.Invite, in)
	if err != nil {
		return messaging.InviteAnswer{}, err
	}
	out.Channel = e.withOwnMark(ctx, out.Channel)
	invited := accountOf(check.Bare(in.Participant))
	isOfInvited := func(member messaging.Participant) bool { return strings.EqualFold(accountOf(member.Handle), invited) }
	switch {
	case export != nil && export.isOwn(in.Participant, invited):
		out.Unchanged, out.Because = true, messaging.IsOwnAccount
	case slices.ContainsFunc(members, isOfInvited):
		out.Unchanged, out.Because = true, messaging.IsMember
	}
	return out, nil
}

// channelSet compares versions with what the service says just before, since it keeps none.
func (e emulator) channelSet(ctx context.Context, in messaging.ChannelSetRequest) (messaging.ChannelEdited, error) {
	e.cache.forget()
	_, before, err := e.exportAndChannel(ctx, in.Channel)
	if err != nil {
		return messaging.ChannelEdited{}, err
	}
	after := before.Channel
	in.Apply(&after)
	edited, err := in.Expected.Check(messaging.ErrStale, before.Fields(), after.Fields())
	if err != nil {
		return messaging.ChannelEdited{}, err
	}
	in.Expected = nil
	if _, err := write(ctx, e, messaging.ChannelSet, in); err != nil {
		return messaging.ChannelEdited{}, err
	}
	return messaging.ChannelEdited{Channel: after, Edited: edited}, nil
}

// roleSet sends back the whole list of a role's holders, which is the only documented way to change it.
func (e emulator) roleSet(ctx context.Context, in messaging.RoleRequest) (messaging.MemberAnswer, error) {
	list, err := messaging.Members.Do(ctx, e.client, messaging.MembersRequest{ChannelRequest: in.ChannelRequest})
	if err != nil {
		return messaging.MemberAnswer{}, err
	}
	i := slices.IndexFunc(list.Members, func(member messaging.Participant) bool { return member.ID == in.Participant })
	if i < 0 {
		return messaging.MemberAnswer{}, api.Invalid("participant", "That member is no longer in the channel.")
	}
	var out messaging.MemberAnswer
	out.Channel = e.withOwnMark(ctx, list.Channel)
	out.Handle = list.Members[i].Handle

	change := messaging.ChannelSetRequest{ChannelRequest: in.ChannelRequest}
	holders, field := list.Posters, &change.Posters
	if in.Role == messaging.Moderator {
		holders, field = list.Moderators, &change.Moderators
	}
	if slices.Contains(holders, out.Handle) == in.Holds {
		out.Unchanged = true
		return out, nil
	}
	if in.Holds {
		holders = append(holders, out.Handle)
	} else {
		holders = slices.DeleteFunc(holders, func(handle string) bool { return handle == out.Handle })
	}
	*field = api.Set(holders)
	if _, err := write(ctx, e, messaging.ChannelSet, change); err != nil {
		return messaging.MemberAnswer{}, err
	}
	return out, nil
}
