package browse

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// traffic reads only the ends of the latest conversations, so it needs no counter that a send would have to keep.
func (s *service) traffic(ctx context.Context, c core.Caller, in wire.TrafficRequest) (wire.TrafficMap, error) {
	if err := check.OneOf("period", &in.Period, wire.LastHour, wire.LastDay); err != nil {
		return wire.TrafficMap{}, err
	}
	channels, err := postgres.Values[string](ctx, s.db, "list a period's conversations", `
		SELECT channel_id FROM readers WHERE account_id = @account AND last_at > now() - @period::interval
		ORDER BY last_at DESC, channel_id DESC LIMIT @limit`,
		postgres.Args{"account": c.Account, "period": in.Period.Length(), "limit": wire.MaxPairs + wire.MaxCounted})
	if err != nil {
		return wire.TrafficMap{}, err
	}
	out := wire.TrafficMap{Period: in.Period, Pairs: []wire.Pair{}, More: max(0, len(channels)-wire.MaxPairs)}
	channels = channels[:len(channels)-out.More]

	var pairs []wire.Pair
	batch := &pgx.Batch{}
	// Messages have no index by time. Times never go back in a channel, so a few looks find a number that is before the period.
	postgres.Queue(batch, &pairs, "count conversations' messages in a period", `
		SELECT latest.channel, counted.* FROM unnest(@channels::text[]) WITH ORDINALITY latest (channel, position)
		CROSS JOIN LATERAL (
			SELECT last_seq - coalesce((
				SELECT back FROM unnest('{2,8,32}'::integer[]) back
				WHERE (SELECT at FROM messages WHERE channel_id = c.id AND seq = c.last_seq - back) <= now() - @period::interval LIMIT 1
			), @most * 4) AS seq
			FROM channels c WHERE id = latest.channel OFFSET 0
		) before
		CROSS JOIN LATERAL (
			SELECT count(*) AS messages, max(at) AS last_at FROM (
				SELECT at FROM shown_messages
				WHERE channel_id = latest.channel AND seq > before.seq AND at > now() - @period::interval
					AND kind <> 'system' AND NOT removed
				ORDER BY seq DESC LIMIT @most
			) readable
		) counted
		WHERE counted.messages > 0 ORDER BY latest.position`,
		postgres.Args{"channels": channels, "period": in.Period.Length(), "most": wire.MaxCounted})
	queued := queueSides(batch, c.Account, channels)
	if err := postgres.Send(ctx, s.db, "describe a period's conversations", batch); err != nil {
		return wire.TrafficMap{}, err
	}
	sides := queued.byChannel()
	for _, pair := range pairs {
		pair.Parties = sides[pair.Channel]
		if len(pair.Parties) == 2 && !slices.ContainsFunc(pair.Parties, func(p wire.Party) bool { return p.Blocked }) {
			out.Pairs = append(out.Pairs, pair)
		}
	}
	return out, nil
}
