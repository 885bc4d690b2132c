package browse

import (
	"context"
	"math"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

func addSearchFilters(ctx context.Context, db postgres.DB, account string, in wire.SearchRequest, query *search.Query) error {
	if err := filterByParticipant(ctx, db, account, in.Participant, query); err != nil {
		return err
	}
	if err := filterByCounterpart(ctx, db, account, in.Counterpart, query); err != nil {
		return err
	}
	return filterByChannel(ctx, db, account, in.Channel, query)
}

func filterByParticipant(ctx context.Context, db postgres.DB, account, name string, query *search.Query) error {
	own, err := participantFilter(ctx, db, account, name)
	if err != nil {
		return err
	}
	if own == nil {
		return nil
	}
	query.Participants = own
	query.Received, err = postgres.Row[search.Ranges](ctx, db, "find what a participant received", `
		SELECT array_agg(channel_id) AS channels, array_agg(joined_seq) AS after, array_agg(left_seq) AS through FROM (
			SELECT channel_id, joined_seq, left_seq FROM past_members WHERE participant_id = ANY (@participants)
			UNION ALL
			SELECT r.channel_id, m.joined_seq, @no_end::bigint FROM readers r
			CROSS JOIN LATERAL (
				SELECT joined_seq FROM members WHERE channel_id = r.channel_id AND participant_id = ANY (@participants) OFFSET 0
			) m
			WHERE r.account_id = @account AND r.kind <> 'direct'
		) memberships`,
		postgres.Args{"account": account, "participants": own, "no_end": int64(math.MaxInt64)})
	return err
}

func filterByCounterpart(ctx context.Context, db postgres.DB, account, name string, query *search.Query) error {
	if strings.TrimSpace(name) == "" {
		return nil
	}
	if core.IsMark(core.NameKey(name)) {
		return api.Invalid("counterpart",
			"That filter takes the handle of whoever wrote or was written to, not a channel. Use the channel filter.")
	}
	named, err := findNamesakes(ctx, db, account, name)
	if err != nil {
		return err
	}
	// Someone unknown matches nothing, like someone private whom the account has never heard from.
	query.Counterparts = append([]string{}, named.All...)
	return nil
}

// filterByChannel takes a bare name for the account's own private channel before a public one, as a participant's is taken.
func filterByChannel(ctx context.Context, db postgres.DB, account, name string, query *search.Query) error {
	if strings.TrimSpace(name) == "" {
		return nil
	}
	key := core.NameKey(name)
	channel, err := postgres.Value[string](ctx, db, "find the channel to search", `
		SELECT named.id FROM (
			SELECT id, 0 AS rank FROM channels WHERE id = @key
			UNION ALL SELECT id, 1 FROM channels WHERE lower(mark) = @key
			UNION ALL SELECT id, 2 FROM channels
				WHERE lower(mark) = (SELECT lower(handle) || '/#' || @name FROM accounts WHERE id = @account)
			UNION ALL SELECT id, 3 FROM channels WHERE lower(mark) = '#' || @name
		) named JOIN readers r ON r.channel_id = named.id AND r.account_id = @account
		ORDER BY rank LIMIT 1`,
		postgres.Args{"account": account, "key": key, "name": strings.TrimPrefix(key, "#")})
	if err != nil {
		return postgres.IfMissing(err, wire.ErrChannelNotFound.New("Your account has been in no channel called %.80q.", name).At("channel"))
	}
	query.Channel = channel
	return nil
}
