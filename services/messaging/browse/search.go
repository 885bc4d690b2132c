package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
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
	// A search can keep a processor busy, so an account's take turns.
	matches, err := share.InTurn(ctx, &s.searches, c.Account, func() ([]search.Location, error) {
		return s.findMatches(ctx, c.Account, query)
	})
	if err != nil {
		return wire.SearchPage{}, fmt.Errorf("search messages: %w", err)
	}
	found, fitting, err := describeMatches(ctx, s.db, c.Account, matches[:min(len(matches), page.Limit)])
	if err != nil {
		return wire.SearchPage{}, err
	}
	page.Limit = fitting
	_, next := postgres.Cut(page, matches, func(m search.Location) (time.Time, string) { return m.At, m.Channel })
	return wire.SearchPage{Messages: found, NextCursor: next}, nil
}

// findMatches looks in the index, and in what waits to be indexed. So it waits for no other account's messages.
func (s *service) findMatches(ctx context.Context, account string, query search.Query) ([]search.Location, error) {
	deadline := time.Now().Add(backlogPatience)
	for {
		var matches []search.Location
		err := postgres.TxOnce(ctx, s.db, search.Snapshot, func(tx pgx.Tx) (err error) {
			matches, err = findInSnapshot(ctx, tx, account, query, deadline)
			return err
		})
		if !errors.Is(err, errIndexBehind) {
			return matches, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(backlogPause):
		}
	}
}

var errIndexBehind = errors.New("too many of the account's own messages wait to be indexed")

// findInSnapshot may fail with errIndexBehind until a deadline. After that it searches what there is.
func findInSnapshot(ctx context.Context, tx pgx.Tx, account string, query search.Query, deadline time.Time) ([]search.Location, error) {
	batch := &pgx.Batch{}
	readUnindexed := queueUnindexed(batch, account)
	var channels []searchedChannel
	postgres.Queue(batch, &channels, "list the channels to search", `
		SELECT channel_id, until_seq FROM readers WHERE account_id = @account AND kind <> 'direct' AND @only IN ('', channel_id)`,
		postgres.Args{"account": account, "only": query.Channel})
	if err := postgres.Send(ctx, tx, "prepare a search", batch); err != nil {
		return nil, err
	}
	waiting := readUnindexed()
	if waiting.lacksOwn && time.Now().Before(deadline) {
		return nil, errIndexBehind
	}
	query.Unindexed = waiting.messages
	limitToReadable(&query, account, channels)
	return search.Find(ctx, tx, query)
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

// searchedChannel is a channel of many, and the last message that an account may read there if it has left.
type searchedChannel struct {
	ChannelID string
	UntilSeq  *int64
}

// limitToReadable has a query look in the account's direct conversations and its channels, as far as it may read each.
func limitToReadable(query *search.Query, account string, channels []searchedChannel) {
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
}
