package browse

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *service) channels(ctx context.Context, c core.Caller, in wire.ChannelsRequest) (wire.ChannelList, error) {
	page, err := postgres.NewPage(in.Paging, "")
	if err != nil {
		return wire.ChannelList{}, err
	}
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil {
		return wire.ChannelList{}, err
	}
	members, err := participantFilter(ctx, s.db, c.Account, in.Participant)
	if err != nil {
		return wire.ChannelList{}, err
	}
	filter := postgres.Args{"account": c.Account, "words": fold.Patterns(in.Query), "members": members}
	channels, err := postgres.Rows[wire.OwnChannel](ctx, s.db, "list channels", `
		SELECT channel.*, standing.invited, standing.left, standing.put_out, standing.owns, standing.needs_invitation,
			standing.removed, standing.removed_until, reading.*
		FROM (
			SELECT id, name_key COLLATE "C" AS name_key FROM channels_of(@account, @words, @members)
			WHERE name_key COLLATE "C" > @after ORDER BY 2 LIMIT @limit
		) page
		CROSS JOIN LATERAL (SELECT * FROM channel_details WHERE id = page.id OFFSET 0) channel
		CROSS JOIN account_in_channel(@account, page.id) standing
		CROSS JOIN LATERAL (
			SELECT coalesce(
				(SELECT until_seq FROM readers WHERE channel_id = page.id AND account_id = @account),
				(SELECT last_seq FROM channels WHERE id = page.id)) AS seq
			OFFSET 0
		) newest
		CROSS JOIN read_position(@account, page.id, newest.seq) reading
		ORDER BY page.name_key`,
		postgres.With(filter, postgres.Args{"after": page.After.Key, "limit": page.Fetch()}))
	if err != nil {
		return wire.ChannelList{}, err
	}
	for i, channel := range channels {
		if channel.Left && !channel.Invited {
			core.HideFromOutside(&channels[i].Channel)
		}
	}
	var out wire.ChannelList
	out.Total, err = page.Total(ctx, s.db, len(channels), "count channels", `
		SELECT count(*) FROM channels_of(@account, @words, @members)`, filter)
	if err != nil {
		return wire.ChannelList{}, err
	}
	out.Channels, out.NextCursor = postgres.Cut(page, channels, func(channel wire.OwnChannel) (string, string) {
		return strings.ToLower(channel.Mark), channel.ID
	})
	return out, nil
}
