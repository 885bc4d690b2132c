package messaging

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A search reads few blocks at first, since a common word is in the newest, and then more and more.
const firstBlocks, mostBlocks = 4, 1024

// The planner expects no block to pass the filters, and so would read them all rather than walk the index and stop.
const beginSearchSQL = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_bitmapscan = off`

// search is one search's terms.
type search struct {
	account         string
	words, patterns []string
	// own and others are the ids of the participant and of the counterpart. Nil is no filter.
	own, others []string
	// received is what own were sent in channels of many.
	received stretches
	// channel is the one to search, and scope that of its blocks.
	channel, scope string
	from           time.Time
	// page holds where to stop: the earlier of the request's end and the page before.
	page postgres.Page[time.Time]
}

// stretches are runs of messages: in each channel, those after one number and through another.
type stretches struct {
	channels       []string
	after, through []int64
}

// match is where a matching message is.
type match struct {
	channel string
	seq     int64
	at      time.Time
}

func (s *Service) search(ctx context.Context, c caller, in wire.SearchRequest) (out wire.SearchPage, err error) {
	q, err := s.checkSearch(ctx, c, in)
	if err == nil {
		err = s.Digest(ctx)
	}
	var matches []match
	if err == nil {
		// One snapshot keeps a block that grows meanwhile from moving past the place reached.
		err = pgx.BeginTxFunc(ctx, s.db, pgx.TxOptions{BeginQuery: beginSearchSQL}, func(tx pgx.Tx) (err error) {
			matches, err = q.run(ctx, tx)
			return err
		})
	}
	if err != nil {
		return out, err
	}
	matches, out.NextCursor = postgres.Cut(q.page, matches, func(m match) (time.Time, string) { return m.at, m.channel })
	out.Messages, err = s.describeMatches(ctx, c, matches)
	return out, err
}

func (s *Service) checkSearch(ctx context.Context, c caller, in wire.SearchRequest) (q search, err error) {
	if check.Line("query", &in.Query, fold.MaxQuery) != nil || !fold.Searchable(in.Query) {
		return q, api.Invalid("query", "A search is 2 to %d characters, or one that is a word by itself.", fold.MaxQuery)
	}
	from, err := check.Time("from", in.From)
	if err != nil {
		return q, err
	}
	until, err := check.Time("until", in.Until)
	if err != nil {
		return q, err
	}
	if from != nil && until != nil && !from.Before(*until) {
		return q, api.Invalid("until", "The search ends before it starts. Swap its dates.")
	}
	q = search{account: c.Account, words: fold.Words(in.Query), patterns: fold.Patterns(in.Query), from: *cmp.Or(from, &time.Time{})}
	if q.page, err = postgres.NewPage(in.Paging, *cmp.Or(until, &endOfTime)); err != nil {
		return q, err
	}
	if err := s.filterByParticipant(ctx, c, in.Participant, &q); err != nil {
		return q, err
	}
	if err := s.filterByCounterpart(ctx, c, in.Counterpart, &q); err != nil {
		return q, err
	}
	err = s.filterByChannel(ctx, c, in.Channel, &q)
	return q, err
}

// candidatesSQL finds the newest blocks, of those that the account reads, whose signatures have every bit of $6 and of the letter $11.
// In the channels $9 it asks for the bits $10 instead, since a signature does not say who received a channel's messages.
var candidatesSQL = `
	SELECT b.id, b.last_at FROM (
		SELECT scope, CASE WHEN scope = ANY ($9) THEN $10::int[] ELSE $6::int[] END AS bits
		FROM (SELECT $1::text AS scope UNION ALL SELECT channel_id FROM readers WHERE account_id = $1 AND kind <> 'direct') readable
		WHERE $8 IN ('', scope) OFFSET 0
	) mine CROSS JOIN LATERAL (
		SELECT id, last_at FROM search_blocks WHERE scope = mine.scope AND (last_at, id) < ($2, $3) AND last_at >= $4 AND first_at <= $5
			AND ` + hasBitsSQL("mine.bits", queryBits) + ` AND (NOT has_letters OR ` + hasBitsSQL("$11::int[]", letterBits) + `)
		ORDER BY last_at DESC, id DESC LIMIT $7
	) b ORDER BY b.last_at DESC, b.id DESC LIMIT $7`

// hasBitsSQL is true of a signature that has every bit in an array of at most count.
func hasBitsSQL(array string, count int) string {
	tests := make([]string, count)
	for i := range tests {
		tests[i] = fmt.Sprintf(`coalesce(get_bit(signature, (%s)[%d]), 1) = 1`, array, i+1)
	}
	return strings.Join(tests, " AND ")
}

// only is the id that every match must have, if there is just one to choose from.
func only(ids []string) string {
	if len(ids) == 1 {
		return ids[0]
	}
	return ""
}

// run returns the newest matches, one more than a page if there are that many.
func (q search) run(ctx context.Context, tx pgx.Tx) (matches []match, err error) {
	type reached struct {
		id     int64
		lastAt time.Time
	}
	bits, receivedBits := bitsOf(q.words, only(q.own), only(q.others)), bitsOf(q.words, only(q.others))
	place := reached{math.MaxInt64, endOfTime}
	for want := firstBlocks; ; want = min(4*want, mostBlocks) {
		blocks, err := postgres.Collect(ctx, tx, func(b *reached) []any { return []any{&b.id, &b.lastAt} },
			candidatesSQL, q.account, place.lastAt, place.id, q.from, q.page.After.Key, bits, want,
			q.scope, q.received.channels, receivedBits, bitsOfLetter(q.words))
		if len(blocks) == 0 {
			return matches, err
		}
		ids := make([]int64, len(blocks))
		for i, b := range blocks {
			ids[i], place = b.id, b
		}
		more, err := q.within(ctx, tx, ids)
		matches = append(matches, more...)
		slices.SortFunc(matches, func(a, b match) int { return cmp.Or(b.at.Compare(a.at), strings.Compare(b.channel, a.channel)) })
		matches = matches[:min(len(matches), q.page.Fetch())]
		// Blocks overlap in time, so a full page is final only once every block left is older than all of it.
		if full := len(matches) == q.page.Fetch(); err != nil || len(blocks) < want || (full && matches[len(matches)-1].at.After(place.lastAt)) {
			return matches, err
		}
	}
}

func (q search) within(ctx context.Context, tx pgx.Tx, blocks []int64) ([]match, error) {
	return postgres.Collect(ctx, tx, func(m *match) []any { return []any{&m.channel, &m.seq, &m.at} }, `
		SELECT channel_id, seq, at FROM (
			SELECT t.* FROM unnest($2::bigint[]) b (id) CROSS JOIN LATERAL (
				SELECT channel_id, seq, at FROM search_texts WHERE block_id = b.id AND folded LIKE ALL ($3)
					AND at >= $6 AND (at, channel_id COLLATE "C") < ($7, $8) AND $10 IN ('', channel_id)
					AND ($5::text[] IS NULL OR sender_id = ANY ($5) OR taker_id = ANY ($5))
					AND ($4::text[] IS NULL OR sender_id = ANY ($4) OR taker_id = ANY ($4) OR taker_id = '' AND EXISTS (
						SELECT FROM unnest($11::text[], $12::bigint[], $13::bigint[]) received (channel, after, through)
						WHERE channel = channel_id AND seq > after AND seq <= through))
				OFFSET 0
			) t ORDER BY at DESC, channel_id COLLATE "C" DESC OFFSET 0
		) t WHERE (SELECT coalesce(until_seq >= t.seq, true) FROM readers WHERE channel_id = t.channel_id AND account_id = $1) LIMIT $9`,
		q.account, blocks, q.patterns, q.own, q.others, q.from, q.page.After.Key, q.page.After.ID, q.page.Fetch(),
		q.channel, q.received.channels, q.received.after, q.received.through)
}

func (s *Service) describeMatches(ctx context.Context, c caller, matches []match) ([]wire.Found, error) {
	channels, seqs := make([]string, len(matches)), make([]int64, len(matches))
	for i, m := range matches {
		channels[i], seqs[i] = m.channel, m.seq
	}
	found, err := postgres.Collect(ctx, s.db, func(f *wire.Found) []any { return append(messageTargets(&f.Message), &f.Mark) }, `
		SELECT `+messageColumns+`, (SELECT CASE kind WHEN 'direct' THEN '' ELSE mark END FROM channels WHERE id = m.channel_id)
		FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS asked (channel, seq, place)
		CROSS JOIN LATERAL (SELECT * FROM messages WHERE channel_id = asked.channel AND seq = asked.seq OFFSET 0) m`+withSender+`ORDER BY place`, channels, seqs)
	if err != nil {
		return nil, err
	}
	var direct []string
	for _, f := range found {
		if f.Mark == "" {
			direct = append(direct, f.Channel)
		}
	}
	parties, err := s.parties(ctx, c, direct...)
	for i := range found {
		found[i].Parties = parties[found[i].Channel]
	}
	return found, err
}
