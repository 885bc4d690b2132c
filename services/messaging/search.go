package messaging

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// A search reads few blocks at first, since a common word is in the newest, and then more and more.
const firstBlocks, mostBlocks = 4, 1024

// The planner expects no block to pass the filters, and so would read them all rather than walk the index and stop.
const beginSearchSQL = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_bitmapscan = off`

// search is one search's terms.
type search struct {
	account      string
	patterns     []string
	bits         []uint32
	participants [2]string
	from         time.Time
	// page holds where to stop: the earlier of the request's end and the page before.
	page postgres.Page[time.Time]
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
	if err := check.Line("query", &in.Query, fold.MaxQuery); err != nil || utf8.RuneCountInString(in.Query) < 2 {
		return q, api.Invalid("query", "A search is 2 to %d characters.", fold.MaxQuery)
	}
	from, fromErr := check.Time("from", in.From)
	until, untilErr := check.Time("until", in.Until)
	q = search{account: c.Account, patterns: fold.Patterns(in.Query), from: *cmp.Or(from, &time.Time{})}
	q.page, err = postgres.NewPage(in.Paging, *cmp.Or(until, &endOfTime))
	if from != nil && until != nil && !from.Before(*until) {
		err = api.Invalid("until", "The search ends before it starts. Swap its dates.")
	}
	if err = cmp.Or(err, fromErr, untilErr); err == nil && in.Participant != "" {
		var own party
		if own, err = s.everNamed(ctx, c, in.Participant); err == nil && own.account != c.Account {
			err = errUnreachable.At("participant")
		}
		q.participants[0] = own.id
	}
	if err == nil && parseAddress(in.Counterpart).channel {
		err = api.Invalid("counterpart", "That filter takes the handle of whoever wrote or was written to, not a channel.")
	}
	if err == nil && in.Counterpart != "" {
		// Someone unknown matches nothing, like someone private whom the account has never heard from.
		var other party
		other, err = s.everNamed(ctx, c, in.Counterpart)
		q.participants[1] = cmp.Or(other.id, "nobody")
	}
	q.bits = bitsOf(fold.Words(in.Query), q.participants[:]...)
	return q, err
}

// candidatesSQL finds the newest blocks, of those that the account reads, whose signatures have every bit of $6.
var candidatesSQL = func() string {
	var tests strings.Builder
	for i := range queryBits {
		fmt.Fprintf(&tests, ` AND coalesce(get_bit(signature, ($6::int[])[%d]), 1) = 1`, i+1)
	}
	return `
		SELECT b.id, b.last_at FROM (SELECT $1::text AS scope UNION ALL SELECT channel_id FROM readers WHERE account_id = $1 AND kind <> 'direct') mine
		CROSS JOIN LATERAL (
			SELECT id, last_at FROM search_blocks WHERE scope = mine.scope AND (last_at, id) < ($2, $3) AND last_at >= $4 AND first_at <= $5` + tests.String() + `
			ORDER BY last_at DESC, id DESC LIMIT $7
		) b ORDER BY b.last_at DESC, b.id DESC LIMIT $7`
}()

// run returns the newest matches, one more than a page if there are that many.
func (q search) run(ctx context.Context, tx pgx.Tx) (matches []match, err error) {
	type reached struct {
		id     int64
		lastAt time.Time
	}
	place := reached{math.MaxInt64, endOfTime}
	for want := firstBlocks; ; want = min(4*want, mostBlocks) {
		blocks, err := postgres.Collect(ctx, tx, func(b *reached) []any { return []any{&b.id, &b.lastAt} },
			candidatesSQL, q.account, place.lastAt, place.id, q.from, q.page.After.Key, q.bits, want)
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
					AND $4 IN ('', sender_id, taker_id) AND $5 IN ('', sender_id, taker_id) AND at >= $6 AND (at, channel_id COLLATE "C") < ($7, $8) OFFSET 0
			) t ORDER BY at DESC, channel_id COLLATE "C" DESC OFFSET 0
		) t WHERE (SELECT coalesce(until_seq >= t.seq, true) FROM readers WHERE channel_id = t.channel_id AND account_id = $1) LIMIT $9`,
		q.account, blocks, q.patterns, q.participants[0], q.participants[1], q.from, q.page.After.Key, q.page.After.ID, q.page.Fetch())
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
