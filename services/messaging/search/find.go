package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// A search asks for few blocks at first, and then for more and more.
	fewestBlocks, mostBlocks = 16, 1024
	// blocksForCommonWord is how many it checks first if the filters pass more, since such a word is in the newest.
	blocksForCommonWord = 3
)

// Snapshot is the transaction that Find needs. One snapshot keeps a block that grows meanwhile from moving past the place reached.
// The planner expects no block to pass the filters, and with bitmap scans would read them all rather than walk the index and stop.
var Snapshot = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_bitmapscan = off`}

// Query is what to find.
type Query struct {
	// Text is the words, as they were typed.
	Text   string
	Scopes []string
	// Unindexed are messages of those scopes that the index does not have yet.
	Unindexed []Message
	// Channel, unless it is empty, is the only one to search.
	Channel string
	// Unreadable are the messages to leave out.
	Unreadable Ranges
	// Participants, unless nil, are the ids of which one must have sent the message or received it.
	Participants []string
	// Received is what those were sent in channels of many, where a message has no recipient.
	Received Ranges
	// Counterparts, unless nil, are the ids of which one must have sent it, or received it directly.
	Counterparts []string
	// Only messages from the time From are found, and before the time and the channel of Before.
	From   time.Time
	Before postgres.Position[time.Time]
	Limit  int
}

// Ranges are runs of messages: in each channel, those after one number and through another.
type Ranges struct {
	Channels       []string
	After, Through []int64
}

// Add adds one run.
func (r *Ranges) Add(channel string, after, through int64) {
	r.Channels = append(r.Channels, channel)
	r.After = append(r.After, after)
	r.Through = append(r.Through, through)
}

// blockPosition is a block's place in the order in which a search reads them.
type blockPosition struct {
	ID     int64
	LastAt time.Time
}

// Find returns where the newest matches are, newest first.
func Find(ctx context.Context, snapshot pgx.Tx, q Query) ([]Location, error) {
	matches, err := q.unindexedMatches(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	reached := blockPosition{ID: math.MaxInt64, LastAt: check.Latest}
	for wanted := fewestBlocks; ; wanted = min(4*wanted, mostBlocks) {
		blocks, err := q.candidateBlocks(ctx, snapshot, reached, wanted)
		if err != nil {
			return nil, err
		}
		if len(blocks) == 0 {
			return matches, nil
		}
		noneLeft := len(blocks) < wanted
		if wanted == fewestBlocks && !noneLeft {
			blocks = blocks[:blocksForCommonWord]
		}
		reached = blocks[len(blocks)-1]
		more, err := q.matchesIn(ctx, snapshot, blocks, looseTexts{})
		if err != nil {
			return nil, err
		}
		matches = append(matches, more...)
		slices.SortFunc(matches, newestFirst)
		matches = matches[:min(len(matches), q.Limit)]
		// Blocks overlap in time, so a full page is final only once every block left is older than all of it.
		final := len(matches) == q.Limit && matches[len(matches)-1].At.After(reached.LastAt)
		if final || noneLeft {
			return matches, nil
		}
	}
}

func newestFirst(a, b Location) int {
	return cmp.Or(b.At.Compare(a.At), strings.Compare(b.Channel, a.Channel))
}

// candidateBlocks returns the next blocks whose signatures have the query's bits.
// A signature does not say who received a channel's messages, so where that matters it is not asked for the participant.
func (q Query) candidateBlocks(ctx context.Context, tx pgx.Tx, reached blockPosition, limit int) ([]blockPosition, error) {
	words := fold.Words(q.Text)
	return postgres.Rows[blockPosition](ctx, tx, "find search blocks", `
		SELECT b.id, b.last_at
		FROM (
			SELECT scope, CASE WHEN scope = ANY (@received_in) THEN @received_bits::int[] ELSE @bits::int[] END AS bits
			FROM unnest(@scopes::text[]) scope OFFSET 0
		) wanted
		CROSS JOIN LATERAL (
			SELECT id, last_at FROM search_blocks
			WHERE scope = wanted.scope AND (last_at, id) < (@reached_at, @reached_id) AND last_at >= @from AND first_at <= @before
				AND has_query_bits(signature, wanted.bits) AND (NOT has_letters OR has_four_bits(signature, @letter_bits::int[], 0))
			ORDER BY last_at DESC, id DESC LIMIT @limit
		) b
		ORDER BY b.last_at DESC, b.id DESC LIMIT @limit`,
		postgres.Args{
			"scopes": q.Scopes, "reached_at": reached.LastAt, "reached_id": reached.ID, "from": q.From, "before": q.Before.Key,
			"bits":          blockBits(hashesOf(words, only(q.Participants), only(q.Counterparts))),
			"received_in":   q.Received.Channels,
			"received_bits": blockBits(hashesOf(words, only(q.Counterparts))),
			"letter_bits":   blockBits(hashesOfLetter(words)),
			"limit":         limit,
		})
}

// only is the id that every match must have, if there is just one to choose from.
func only(ids []string) string {
	if len(ids) == 1 {
		return ids[0]
	}
	return ""
}

// looseTexts are the columns of some texts that are in no block. They are checked as if they were the block 0.
type looseTexts struct {
	channels, senders, recipients, folded []string
	seqs                                  []int64
	times                                 []time.Time
}

func (t *looseTexts) add(m Message) {
	t.channels = append(t.channels, m.Channel)
	t.seqs = append(t.seqs, m.Seq)
	t.times = append(t.times, m.At)
	t.senders = append(t.senders, m.Sender)
	t.recipients = append(t.recipients, m.Recipient)
	t.folded = append(t.folded, fold.Text(m.Text))
}

func (q Query) unindexedMatches(ctx context.Context, tx pgx.Tx) ([]Location, error) {
	var loose looseTexts
	words := fold.Words(q.Text)
	for _, m := range q.Unindexed {
		if !fold.Holds(m.Text, words) {
			continue
		}
		loose.add(m)
	}
	if len(loose.seqs) == 0 {
		return nil, nil
	}
	return q.matchesIn(ctx, tx, []blockPosition{{ID: 0}}, loose)
}

// matchesIn checks the texts of some blocks, and returns the newest that match.
func (q Query) matchesIn(ctx context.Context, tx pgx.Tx, blocks []blockPosition, loose looseTexts) ([]Location, error) {
	ids := make([]int64, len(blocks))
	for i, b := range blocks {
		ids[i] = b.ID
	}
	return postgres.Rows[Location](ctx, tx, "check search texts", `
		SELECT t.channel_id AS channel, t.seq, t.at
		FROM unnest(@blocks::bigint[]) b (id)
		CROSS JOIN LATERAL (
			SELECT channel_id, seq, at FROM (
				SELECT channel_id, seq, at, sender_id, recipient_id, folded, signature FROM search_texts WHERE block_id = b.id
				UNION ALL
				SELECT *, NULL::bytea FROM unnest(
					@channels::text[], @seqs::bigint[], @times::timestamptz[], @senders::text[], @recipients::text[], @folded::text[])
				WHERE b.id = 0
			) texts
			WHERE CASE WHEN signature IS NULL OR has_query_hashes(signature, @hashes::bigint[]) THEN folded LIKE ALL (@words) END
				AND at >= @from AND (at, channel_id COLLATE "C") < (@before_at, @before_channel) AND @channel IN ('', channel_id)
				AND (@counterparts::text[] IS NULL OR sender_id = ANY (@counterparts) OR recipient_id = ANY (@counterparts))
				AND (@participants::text[] IS NULL OR sender_id = ANY (@participants) OR recipient_id = ANY (@participants)
					OR recipient_id = '' AND EXISTS (
						SELECT FROM unnest(@received_in::text[], @received_after::bigint[], @received_through::bigint[])
							received (channel, after, through)
						WHERE channel = channel_id AND seq > after AND seq <= through))
				AND (@unreadable_in::text[] IS NULL OR NOT EXISTS (
					SELECT FROM unnest(@unreadable_in, @unreadable_after::bigint[], @unreadable_through::bigint[])
						unreadable (channel, after, through)
					WHERE channel = channel_id AND seq > after AND seq <= through))
			OFFSET 0
		) t
		ORDER BY t.at DESC, t.channel_id COLLATE "C" DESC LIMIT @limit`,
		postgres.Args{
			"blocks": ids, "words": fold.Patterns(q.Text), "channel": q.Channel, "limit": q.Limit,
			"hashes": hashesOf(fold.Words(q.Text)), "channels": loose.channels, "seqs": loose.seqs, "times": loose.times,
			"senders": loose.senders, "recipients": loose.recipients, "folded": loose.folded,
			"from": q.From, "before_at": q.Before.Key, "before_channel": q.Before.ID,
			"participants": q.Participants, "counterparts": q.Counterparts,
			"received_in": q.Received.Channels, "received_after": q.Received.After, "received_through": q.Received.Through,
			"unreadable_in": q.Unreadable.Channels, "unreadable_after": q.Unreadable.After, "unreadable_through": q.Unreadable.Through,
		})
}
