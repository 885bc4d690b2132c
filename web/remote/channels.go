package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

// standing guesses at ownership, which an export does not state. The service still decides who may do what.
func (a *archive) standing(c *messaging.ExportedChannel) messaging.ChannelStanding {
	// An export lists no members for a channel that the account has left.
	return messaging.ChannelStanding{Left: c.Members != nil && len(c.Members) == 0, Owns: a.moderated[c.ID] || c.Kind == messaging.PrivateChannel && a.isOwn("", c.Mark)}
}

func (v view) channels(ctx context.Context, in messaging.ChannelsRequest) (out messaging.ChannelList, err error) {
	a, id, err := v.participant(ctx, in.Participant)
	if err != nil {
		return out, err
	}
	words := fold.Words(in.Query)
	for _, c := range a.channels {
		member := id == "" || slices.ContainsFunc(c.Members, func(p messaging.Participant) bool { return p.ID == id })
		if c.Kind != messaging.DirectChannel && member && holds(words, c.Mark, c.Description) {
			out.Channels = append(out.Channels, messaging.OwnChannel{Channel: c.Channel, ChannelStanding: a.standing(c)})
		}
	}
	slices.SortFunc(out.Channels, func(a, b messaging.OwnChannel) int {
		return strings.Compare(strings.ToLower(a.Mark)+a.ID, strings.ToLower(b.Mark)+b.ID)
	})
	out.Channels, out.Paged, err = pageOf(out.Channels, in.Paging)
	return out, err
}

// members pages the documented answer. An AI tool's token could get that only by acting as a session, so it has the export's, without roles.
func (v view) members(ctx context.Context, in messaging.MembersRequest) (out messaging.MemberList, err error) {
	a, c, err := v.channel(ctx, in.Channel)
	if err != nil {
		return out, err
	}
	if out.Members = c.Members; !v.person.Limited {
		if out, err = messaging.Members.Do(ctx, v.client, messaging.MembersRequest{ChannelRequest: in.ChannelRequest}); err != nil {
			return out, err
		}
	}
	out.Channel, out.Own = c.Channel, nil
	out.PosterIDs, out.ModeratorIDs = idsOf(out.Members, out.Posters), idsOf(out.Members, out.Moderators)
	out.Members, out.Paged, err = pageOf(out.Members, in.Paging)
	for _, p := range out.Members {
		if a.isOwn(p.ID, p.Handle) {
			out.Own = append(out.Own, p.ID)
		}
	}
	return out, err
}

func idsOf(members []messaging.Participant, handles []string) (ids []string) {
	for _, m := range members {
		if slices.Contains(handles, m.Handle) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

func (v view) directory(ctx context.Context, in messaging.DirectoryRequest) (messaging.DirectoryList, error) {
	paging := in.Paging
	in.Paging = api.Paging{}
	out, err := messaging.Directory.Do(ctx, v.client, in)
	if err == nil {
		out.Results, out.Paged, err = pageOf(out.Results, paging)
	}
	return out, err
}
