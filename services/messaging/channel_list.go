package messaging

import (
	"context"
	"fmt"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// ownChannelsSQL picks the channels c of the account $1 that have a member among $2, if any are given, and the words $3.
// The description of one that the account is not in is not searched.
const ownChannelsSQL = ` FROM (
		SELECT channel_id, bool_or(inside) AS inside FROM (
			SELECT channel_id, until_seq IS NULL AS inside FROM readers WHERE account_id = $1 AND kind <> 'direct'
			UNION ALL SELECT channel_id, NOT accepted FROM invitations WHERE account_id = $1
		) either GROUP BY 1
	) known JOIN channels c ON c.id = known.channel_id
	WHERE ($2::text[] IS NULL OR EXISTS (SELECT FROM members WHERE channel_id = c.id AND participant_id = ANY ($2)))
		AND lower(c.mark) || ' ' || CASE WHEN inside THEN c.folded ELSE '' END LIKE ALL ($3)`

func (s *Service) channels(ctx context.Context, c caller, in wire.ChannelsRequest) (out wire.ChannelList, err error) {
	page, err := postgres.NewPage(in.Paging, "")
	if err != nil {
		return out, err
	}
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil {
		return out, err
	}
	members, err := s.ownEverNamed(ctx, c, in.Participant)
	if err != nil {
		return out, err
	}
	args := []any{c.Account, members, fold.Patterns(in.Query)}
	all, err := postgres.Collect(ctx, s.db, func(v *wire.OwnChannel) []any {
		return append(channelTargets(&v.Channel), standingTargets(&v.ChannelStanding)...)
	}, `
		SELECT `+channelColumns+`, standing.*
		FROM (SELECT c.*`+ownChannelsSQL+` AND lower(c.mark) > $4 ORDER BY lower(c.mark) LIMIT $5) c`+standingSQL+`ORDER BY lower(c.mark)`,
		append(args, page.After.Key, page.Fetch())...)
	if err != nil {
		return out, fmt.Errorf("listing channels: %w", err)
	}
	for i := range all {
		if all[i].Left && !all[i].Invited {
			hideFromOutside(&all[i].Channel)
		}
	}
	out.Channels, out.NextCursor = postgres.Cut(page, all, func(v wire.OwnChannel) (string, string) { return strings.ToLower(v.Mark), v.ID })
	out.Total, err = page.OldTotal(ctx, s.db, len(all), `SELECT count(*)`+ownChannelsSQL, args...)
	return out, err
}
