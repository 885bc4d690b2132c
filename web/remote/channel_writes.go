package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// withMark gives the channel in a write's answer its mark. The write is done, so a roster that cannot be read is no failure.
func (v view) withMark(ctx context.Context, c messaging.Channel) messaging.Channel {
	roster, _, _ := v.readRoster(ctx)
	return marked(c, roster.Account.Handle)
}

// membersNow returns the export and who is in a channel, for a write that the service does not say was needless. Either may be nil.
func (v view) membersNow(ctx context.Context, channel string) (*archive, []messaging.Participant) {
	v.forgetReads()
	a := v.glance(ctx)
	if a == nil {
		return nil, nil
	}
	c, err := a.channel(channel)
	if err != nil {
		return a, nil
	}
	return a, c.Members
}

// create leaves out client_id, which is ours.
func (v view) create(ctx context.Context, in messaging.CreateRequest) (messaging.ChannelAnswer, error) {
	in.ClientID = ""
	out, err := write(ctx, v, messaging.Create, in)
	if err != nil {
		return out, err
	}
	out.Channel = v.withMark(ctx, out.Channel)
	return out, nil
}

func (v view) join(ctx context.Context, in messaging.ChannelRequest) (messaging.ChannelAnswer, error) {
	return v.changeMembership(ctx, messaging.Join, in, true)
}

func (v view) leave(ctx context.Context, in messaging.ChannelRequest) (messaging.ChannelAnswer, error) {
	return v.changeMembership(ctx, messaging.Leave, in, false)
}

func (v view) changeMembership(
	ctx context.Context, call api.Call[messaging.ChannelRequest, messaging.ChannelAnswer], in messaging.ChannelRequest, joins bool,
) (messaging.ChannelAnswer, error) {
	a, members := v.membersNow(ctx, in.Channel)
	wasIn := slices.ContainsFunc(members, func(p messaging.Participant) bool {
		if in.As == "" {
			return p.Kind == messaging.Human && a.isOwn(p.ID, p.Handle)
		}
		return isNamed(p.ID, p.Handle, in.As)
	})
	out, err := write(ctx, v, call, in)
	if err != nil {
		return out, err
	}
	out.Channel, out.Unchanged = v.withMark(ctx, out.Channel), members != nil && wasIn == joins
	return out, nil
}

// invite can tell a member from a newcomer, but not who has an invitation already.
func (v view) invite(ctx context.Context, in messaging.InviteRequest) (messaging.InviteAnswer, error) {
	a, members := v.membersNow(ctx, in.Channel)
	out, err := write(ctx, v, messaging.Invite, in)
	if err != nil {
		return out, err
	}
	out.Channel = v.withMark(ctx, out.Channel)
	account := accountOf(check.Bare(in.Participant))
	switch {
	case a != nil && a.isOwn(in.Participant, account):
		out.Unchanged, out.Because = true, messaging.IsOwnAccount
	case slices.ContainsFunc(members, func(p messaging.Participant) bool { return strings.EqualFold(accountOf(p.Handle), account) }):
		out.Unchanged, out.Because = true, messaging.IsMember
	}
	return out, nil
}

// channelSet compares versions with what the service says just before, since it keeps none.
func (v view) channelSet(ctx context.Context, in messaging.ChannelSetRequest) (messaging.ChannelEdited, error) {
	v.forgetReads()
	_, c, err := v.channel(ctx, in.Channel)
	if err != nil {
		return messaging.ChannelEdited{}, err
	}
	after := c.Channel
	in.Apply(&after)
	edited, err := in.Expected.Check(messaging.ErrStale, c.Fields(), after.Fields())
	if err != nil {
		return messaging.ChannelEdited{}, err
	}
	in.Expected = nil
	_, err = write(ctx, v, messaging.ChannelSet, in)
	return messaging.ChannelEdited{Channel: after, Edited: edited}, err
}

// roleSet sends back the whole list, which is the only documented way to change it.
func (v view) roleSet(ctx context.Context, in messaging.RoleRequest) (out messaging.MemberAnswer, err error) {
	list, err := messaging.Members.Do(ctx, v.client, messaging.MembersRequest{ChannelRequest: in.ChannelRequest})
	if err != nil {
		return out, err
	}
	i := slices.IndexFunc(list.Members, func(m messaging.Participant) bool { return m.ID == in.Participant })
	if i < 0 {
		return out, api.Invalid("participant", "That member is no longer in the channel.")
	}
	set := messaging.ChannelSetRequest{ChannelRequest: in.ChannelRequest}
	holders, field := list.Posters, &set.Posters
	if in.Role == messaging.Moderator {
		holders, field = list.Moderators, &set.Moderators
	}
	out.Channel, out.Handle = v.withMark(ctx, list.Channel), list.Members[i].Handle
	if out.Unchanged = slices.Contains(holders, out.Handle) == in.Holds; out.Unchanged {
		return out, nil
	}
	if in.Holds {
		*field = api.Set(append(holders, out.Handle))
	} else {
		*field = api.Set(slices.DeleteFunc(holders, func(handle string) bool { return handle == out.Handle }))
	}
	_, err = write(ctx, v, messaging.ChannelSet, set)
	return out, err
}
