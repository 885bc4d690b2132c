package browse

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

func (s *service) search(ctx context.Context, c core.Caller, in wire.SearchRequest) (wire.SearchPage, error) {
	query, page, err := checkSearch(in)
	if err != nil {
		return wire.SearchPage{}, err
	}
	if err := addSearchFilters(ctx, s.db, c.Account, in, &query); err != nil {
		return wire.SearchPage{}, err
	}
	if err := s.core.CatchUp(ctx); err != nil {
		return wire.SearchPage{}, err
	}
	var matches []search.Location
	err = postgres.TxOnce(ctx, s.db, search.Snapshot, func(tx pgx.Tx) (err error) {
		if err := limitToReadable(ctx, tx, c.Account, &query); err != nil {
			return err
		}
		matches, err = search.Find(ctx, tx, query)
		return err
	})
	if err != nil {
		return wire.SearchPage{}, fmt.Errorf("search messages: %w", err)
	}
	var out wire.SearchPage
	matches, out.NextCursor = postgres.Cut(page, matches, func(m search.Location) (time.Time, string) { return m.At, m.Channel })
	out.Messages, err = describeMatches(ctx, s.db, c.Account, matches)
	if err != nil {
		return wire.SearchPage{}, err
	}
	return out, nil
}

// checkSearch reads a search's words and times. Its page ends at the earlier of the request's end and the page before.
func checkSearch(in wire.SearchRequest) (query search.Query, page postgres.Page[time.Time], err error) {
	if check.Line("query", &in.Query, fold.MaxQuery) != nil || !fold.Searchable(in.Query) {
		return query, page, api.Invalid("query", "A search is 2 to %d characters, or one that is a word by itself.", fold.MaxQuery)
	}
	from, err := check.Time("from", in.From)
	if err != nil {
		return query, page, err
	}
	until, err := check.Time("until", in.Until)
	if err != nil {
		return query, page, err
	}
	if from != nil && until != nil && !from.Before(*until) {
		return query, page, api.Invalid("until", "The search ends before it starts. Swap its dates.")
	}
	page, err = postgres.NewPage(in.Paging, *cmp.Or(until, &endOfTime))
	if err != nil {
		return query, page, err
	}
	return search.Query{Text: in.Query, From: *cmp.Or(from, &time.Time{}), Before: page.After, Limit: page.Fetch()}, page, nil
}

// limitToReadable has a query look in the account's direct conversations and its channels, as far as it may read each.
func limitToReadable(ctx context.Context, db postgres.DB, account string, query *search.Query) error {
	type readable struct {
		ChannelID string
		UntilSeq  *int64
	}
	channels, err := postgres.Rows[readable](ctx, db, "list the channels to search", `
		SELECT channel_id, until_seq FROM readers WHERE account_id = @account AND kind <> 'direct' AND @only IN ('', channel_id)`,
		postgres.Args{"account": account, "only": query.Channel})
	if err != nil {
		return err
	}
	for _, channel := range channels {
		query.Scopes = append(query.Scopes, channel.ChannelID)
		if channel.UntilSeq != nil {
			query.Unreadable.Add(channel.ChannelID, *channel.UntilSeq, math.MaxInt64)
		}
	}
	// Direct conversations are all in the account's own scope.
	if query.Channel == "" || len(channels) == 0 {
		query.Scopes = append(query.Scopes, account)
	}
	return nil
}

func describeMatches(ctx context.Context, db postgres.DB, account string, matches []search.Location) ([]wire.Found, error) {
	channels, seqs := make([]string, len(matches)), make([]int64, len(matches))
	for i, match := range matches {
		channels[i], seqs[i] = match.Channel, match.Seq
	}
	found, err := postgres.Rows[wire.Found](ctx, db, "read the messages found", `
		SELECT m.*, (SELECT mark FROM channel_details WHERE id = m.channel) AS mark
		FROM unnest(@channels::text[], @seqs::bigint[]) WITH ORDINALITY AS wanted (channel, seq, position)
		CROSS JOIN LATERAL (SELECT * FROM signed_messages WHERE channel = wanted.channel AND seq = wanted.seq OFFSET 0) m
		ORDER BY wanted.position`,
		postgres.Args{"channels": channels, "seqs": seqs})
	if err != nil {
		return nil, err
	}
	var direct []string
	for _, message := range found {
		if message.Mark == "" {
			direct = append(direct, message.Channel)
		}
	}
	if len(direct) == 0 {
		return found, nil
	}
	batch := &pgx.Batch{}
	queued := queueSides(batch, account, direct)
	if err := postgres.Send(ctx, db, "describe the conversations found", batch); err != nil {
		return nil, err
	}
	sides := queued.byChannel()
	for i := range found {
		found[i].Parties = sides[found[i].Channel]
	}
	return found, nil
}
