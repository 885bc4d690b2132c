// Package search is the index of messages' words. It alone reads and writes the tables search_blocks and search_texts,
// and knows nothing of who may read what: its callers say which scopes to look in.
//
// A scope is an account's direct conversations, or one channel. Its messages are grouped into blocks of about 16 kB,
// and each block has a signature by which a search skips it unread.
package search

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A block is full at blockWeight, counting its texts' bytes and rowWeight for each.
const blockWeight, rowWeight = 16 << 10, 64

// Location is where a message is.
type Location struct {
	Channel string
	Seq     int64
	At      time.Time
}

// Message is what the index knows of one.
type Message struct {
	Location
	// Scopes are those in which it is found.
	Scopes []string
	Text   string
	// Sender and Recipient are participants' ids. Only a direct message has a recipient.
	Sender, Recipient string
}

// indexLock is the key of an advisory lock. Replicas of different versions must agree on it.
const indexLock = 1684629349

// Lock has changes to the index take turns, across replicas too, until the transaction ends. Take it before reading what to add.
// A search never takes it.
func Lock(ctx context.Context, tx pgx.Tx) error {
	return postgres.Exec(ctx, tx, "wait for the search index", `SELECT pg_advisory_xact_lock(@key::bigint)`,
		postgres.Args{"key": indexLock})
}

// block is a row of search_blocks.
type block struct {
	ID              int64
	Scope           string
	FirstAt, LastAt time.Time
	Weight          int
	Signature       signature
}

func (b *block) add(folded, sender, recipient string) {
	b.Weight += len(folded) + rowWeight
	b.Signature.add(folded, sender, recipient)
}

func (b *block) cover(at time.Time) {
	if at.Before(b.FirstAt) {
		b.FirstAt = at
	}
	if at.After(b.LastAt) {
		b.LastAt = at
	}
}

// Add puts each message in the newest block of each of its scopes. The caller holds Lock.
func Add(ctx context.Context, tx pgx.Tx, messages []Message) error {
	lastID, err := postgres.Value[int64](ctx, tx, "find the last search block", `SELECT coalesce(max(id), 0) FROM search_blocks`, nil)
	if err != nil {
		return err
	}
	newest, err := newestBlocks(ctx, tx, messages)
	if err != nil {
		return err
	}
	changed := map[int64]*block{}
	var texts [][]any
	for _, m := range messages {
		folded := fold.Text(m.Text)
		var own signature
		for _, scope := range m.Scopes {
			b := newest[scope]
			if b == nil || b.Weight >= blockWeight {
				lastID++
				b = &block{ID: lastID, Scope: scope, FirstAt: m.At, LastAt: m.At, Signature: newSignature()}
				newest[scope] = b
			}
			b.cover(m.At)
			b.add(folded, m.Sender, m.Recipient)
			changed[b.ID] = b
			if own == nil && len(folded) >= longText && b.Signature.isCrowded() {
				own = ownSignature(folded)
			}
			texts = append(texts, []any{b.ID, m.Channel, m.Seq, m.At, m.Sender, m.Recipient, folded, []byte(own)})
		}
	}
	if err := saveBlocks(ctx, tx, changed); err != nil {
		return err
	}
	columns := []string{"block_id", "channel_id", "seq", "at", "sender_id", "recipient_id", "folded", "signature"}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{"search_texts"}, columns, pgx.CopyFromRows(texts)); err != nil {
		return fmt.Errorf("store search texts: %w", err)
	}
	return nil
}

// newestBlocks returns the newest block of each of the messages' scopes that has one.
func newestBlocks(ctx context.Context, tx pgx.Tx, messages []Message) (map[string]*block, error) {
	var scopes []string
	for _, m := range messages {
		scopes = append(scopes, m.Scopes...)
	}
	blocks, err := postgres.Rows[block](ctx, tx, "read the newest search blocks", `
		SELECT newest.* FROM (SELECT DISTINCT unnest(@scopes::text[]) AS scope) wanted
		CROSS JOIN LATERAL (
			SELECT id, scope, first_at, last_at, weight, signature FROM search_blocks
			WHERE scope = wanted.scope ORDER BY last_at DESC, id DESC LIMIT 1
		) newest`,
		postgres.Args{"scopes": scopes})
	if err != nil {
		return nil, err
	}
	byScope := make(map[string]*block, len(blocks))
	for i := range blocks {
		byScope[blocks[i].Scope] = &blocks[i]
	}
	return byScope, nil
}

func saveBlocks(ctx context.Context, tx pgx.Tx, blocks map[int64]*block) error {
	batch := &pgx.Batch{}
	for _, id := range slices.Sorted(maps.Keys(blocks)) {
		b := blocks[id]
		batch.Queue(`
			INSERT INTO search_blocks (id, scope, first_at, last_at, weight, signature)
			VALUES (@id, @scope, @first_at, @last_at, @weight, @signature)
			ON CONFLICT (id) DO UPDATE SET first_at = @first_at, last_at = @last_at, weight = @weight, signature = @signature`,
			postgres.Args{
				"id": b.ID, "scope": b.Scope, "first_at": b.FirstAt, "last_at": b.LastAt, "weight": b.Weight,
				"signature": []byte(b.Signature),
			})
	}
	return postgres.Send(ctx, tx, "save search blocks", batch)
}

// Clear empties the index. The caller holds Lock.
func Clear(ctx context.Context, tx pgx.Tx) error {
	return postgres.Exec(ctx, tx, "empty the search index", `TRUNCATE search_blocks, search_texts`, nil)
}
