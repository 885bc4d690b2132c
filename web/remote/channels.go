package remote

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

func (e emulator) channels(ctx context.Context, in messaging.ChannelsRequest) (messaging.ChannelList, error) {
	export, participant, err := e.exportAndParticipant(ctx, in.Participant)
	if err != nil {
		return messaging.ChannelList{}, err
	}
	words := fold.Words(in.Query)
	var found []messaging.OwnChannel
	for _, channel := range export.channelByID {
		isMember := participant == "" || hasMember(channel, participant)
		if channel.Kind != messaging.DirectChannel && isMember && hasWords(words, channel.Mark, channel.Description) {
			found = append(found, messaging.OwnChannel{Channel: channel.Channel, ChannelStanding: export.standing(channel)})
		}
	}
	slices.SortFunc(found, func(a, b messaging.OwnChannel) int {
		return strings.Compare(strings.ToLower(a.Mark)+a.ID, strings.ToLower(b.Mark)+b.ID)
	})
	page, paged, err := pageOf(found, in.Paging)
	if err != nil {
		return messaging.ChannelList{}, err
	}
	return messaging.ChannelList{Channels: page, Paged: paged}, nil
}

// members pages the documented answer. An AI tool's token could get that only by acting as a session,
// so it has the export's members, without their roles.
func (e emulator) members(ctx context.Context, in messaging.MembersRequest) (messaging.MemberList, error) {
	export, channel, err := e.exportAndChannel(ctx, in.Channel)
	if err != nil {
		return messaging.MemberList{}, err
	}
	out := messaging.MemberList{Members: channel.Members}
	if !e.person.Limited {
		out, err = messaging.Members.Do(ctx, e.client, messaging.MembersRequest{ChannelRequest: in.ChannelRequest})
		if err != nil {
			return messaging.MemberList{}, err
		}
	}
	out.Channel = channel.Channel
	out.PosterIDs = idsOf(out.Members, out.Posters)
	out.ModeratorIDs = idsOf(out.Members, out.Moderators)
	out.Members, out.Paged, err = pageOf(out.Members, in.Paging)
	if err != nil {
		return messaging.MemberList{}, err
	}
	out.Own = nil
	for _, member := range out.Members {
		if export.isOwn(member.ID, member.Handle) {
			out.Own = append(out.Own, member.ID)
		}
	}
	return out, nil
}

func idsOf(members []messaging.Participant, handles []string) []string {
	var ids []string
	for _, member := range members {
		if slices.Contains(handles, member.Handle) {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

// directory pages the documented answer.
func (e emulator) directory(ctx context.Context, in messaging.DirectoryRequest) (messaging.DirectoryList, error) {
	paging := in.Paging
	in.Paging = api.Paging{}
	out, err := messaging.Directory.Do(ctx, e.client, in)
	if err != nil {
		return messaging.DirectoryList{}, err
	}
	out.Results, out.Paged, err = pageOf(out.Results, paging)
	if err != nil {
		return messaging.DirectoryList{}, err
	}
	return out, nil
}
