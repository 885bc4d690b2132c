package messaging

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	digestGap = 500 * time.Millisecond
	// A batch is bounded in rows and in bytes.
	digestRows, digestBytes = 4000, 4 << 20

	// A block is full at this weight: its texts' bytes, and rowWeight for each.
	blockWeight, rowWeight = 16 << 10, 64

	// lockDigestSQL has digests take turns, across replicas too.
	lockDigestSQL = `SELECT pg_advisory_xact_lock(1684629349)`
)

// digested is a new message, with who took it if it was direct.
type digested struct {
	channel               string
	seq                   int64
	at                    time.Time
	text                  string
	sender, senderAccount string
	taker, takerAccount   string
}

// accounts are those whose direct message it is, or for a channel's the sender's.
func (d digested) accounts() []string {
	if d.taker == "" || d.takerAccount == d.senderAccount {
		return []string{d.senderAccount}
	}
	return []string{d.senderAccount, d.takerAccount}
}

// Digest brings the search index, the activity counts and the news up to date with every message sent before it was called.
func (s *Service) Digest(ctx context.Context) error {
	var newest *int64
	if err := s.db.QueryRow(ctx, `SELECT max(id) FROM undigested`).Scan(&newest); newest == nil {
		return err
	}
	for more := true; more; {
		err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
			batch, err := takeUndigested(ctx, tx, *newest)
			if more = len(batch) > 0; err != nil || !more {
				return err
			}
			if err := index(ctx, tx, batch); err != nil {
				return err
			}
			if err := countDays(ctx, tx, batch); err != nil {
				return err
			}
			return tally(ctx, tx, batch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func takeUndigested(ctx context.Context, tx pgx.Tx, newest int64) ([]digested, error) {
	// A digest that is lost in a crash is simply done again.
	if _, err := tx.Exec(ctx, lockDigestSQL+`, set_config('synchronous_commit', 'off', true)`); err != nil {
		return nil, err
	}
	return postgres.Collect(ctx, tx, func(d *digested) []any {
		return []any{&d.channel, &d.seq, &d.at, &d.text, &d.sender, &d.senderAccount, &d.taker, &d.takerAccount}
	}, `
		WITH batch AS MATERIALIZED (
			SELECT * FROM (
				SELECT u.id AS queued, m.*, sum(octet_length(m.text)) OVER (ORDER BY u.id) AS bytes
				FROM (SELECT * FROM undigested WHERE id <= $1 ORDER BY id LIMIT $2) u
				CROSS JOIN LATERAL (SELECT channel_id, seq, at, text, removed, sender_id FROM messages WHERE channel_id = u.channel_id AND seq = u.seq OFFSET 0) m
			) sized WHERE bytes <= $3
		), taken AS (DELETE FROM undigested WHERE id = ANY (ARRAY(SELECT queued FROM batch)))
		SELECT m.channel_id, m.seq, m.at, CASE WHEN m.removed THEN '' ELSE m.text END, m.sender_id,
			(SELECT account_id FROM participants WHERE id = m.sender_id), coalesce(taker.participant_id, ''), coalesce(taker.account_id, '')
		FROM batch m LEFT JOIN LATERAL (
			SELECT * FROM members WHERE channel_id = m.channel_id AND participant_id <> m.sender_id AND (SELECT kind FROM channels WHERE id = m.channel_id) = 'direct' OFFSET 0
		) taker ON true ORDER BY m.queued`, newest, digestRows, digestBytes)
}

// block is a row of search_blocks.
type block struct {
	id              int64
	scope           string
	firstAt, lastAt time.Time
	weight          int
	signature       signature
}

// index adds each message to the open block of each of its scopes.
func index(ctx context.Context, tx pgx.Tx, batch []digested) error {
	var lastID int64
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM search_blocks`).Scan(&lastID); err != nil {
		return err
	}
	open, touched := map[string]*block{}, map[int64]*block{}
	var texts [][]any
	for _, m := range batch {
		scopes, folded := m.accounts(), fold.Text(m.text)
		if m.taker == "" {
			scopes = []string{m.channel}
		}
		for _, scope := range scopes {
			b, known := open[scope]
			if !known {
				b = &block{scope: scope}
				err := tx.QueryRow(ctx, `SELECT id, first_at, last_at, weight, signature FROM search_blocks WHERE scope = $1 ORDER BY last_at DESC, id DESC LIMIT 1`, scope).
					Scan(&b.id, &b.firstAt, &b.lastAt, &b.weight, (*[]byte)(&b.signature))
				if err != nil && !errors.Is(err, pgx.ErrNoRows) {
					return err
				}
			}
			if b.id == 0 || b.weight >= blockWeight {
				lastID++
				b = &block{id: lastID, scope: scope, firstAt: m.at, lastAt: m.at, signature: make(signature, signatureBytes)}
			}
			b.firstAt = slices.MinFunc([]time.Time{b.firstAt, m.at}, time.Time.Compare)
			b.lastAt = slices.MaxFunc([]time.Time{b.lastAt, m.at}, time.Time.Compare)
			b.weight += len(folded) + rowWeight
			b.signature.add(folded, m.sender, m.taker)
			open[scope], touched[b.id] = b, b
			texts = append(texts, []any{b.id, m.channel, m.seq, m.at, m.sender, m.taker, folded})
		}
	}
	saves := &pgx.Batch{}
	for _, id := range slices.Sorted(maps.Keys(touched)) {
		b := touched[id]
		saves.Queue(`
			INSERT INTO search_blocks (id, scope, first_at, last_at, weight, signature) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET first_at = $3, last_at = $4, weight = $5, signature = $6`, b.id, b.scope, b.firstAt, b.lastAt, b.weight, []byte(b.signature))
	}
	if err := tx.SendBatch(ctx, saves).Close(); err != nil {
		return err
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"search_texts"}, []string{"block_id", "channel_id", "seq", "at", "sender_id", "taker_id", "folded"}, pgx.CopyFromRows(texts))
	return err
}

// tally counts a batch into activity, and notes who has news.
func tally(ctx context.Context, tx pgx.Tx, batch []digested) error {
	var accounts, takerAccounts, takers, channels []string
	var slots []time.Time
	var seqs []int64
	for _, m := range batch {
		for _, account := range m.accounts() {
			accounts, slots = append(accounts, account), append(slots, m.at.Truncate(15*time.Minute))
		}
		if m.taker != "" {
			takerAccounts, takers, channels, seqs = append(takerAccounts, m.takerAccount), append(takers, m.taker), append(channels, m.channel), append(seqs, m.seq)
		}
	}
	_, err := tx.Exec(ctx, `
		WITH counted AS (
			INSERT INTO activity (account_id, slot, messages) SELECT account, slot, count(*) FROM unnest($1::text[], $2::timestamptz[]) a (account, slot)
			WHERE slot > now() - interval '16 days' GROUP BY 1, 2
			ON CONFLICT (account_id, slot) DO UPDATE SET messages = activity.messages + excluded.messages
		), noted AS (
			INSERT INTO news (account_id, participant_id, channel_id, seq)
			SELECT * FROM (SELECT account, taker, channel, max(seq) AS seq FROM unnest($3::text[], $4::text[], $5::text[], $6::bigint[]) n (account, taker, channel, seq) GROUP BY 1, 2, 3) n
			WHERE seq > (SELECT acked_seq FROM members WHERE channel_id = channel AND participant_id = taker)
			ON CONFLICT (account_id, participant_id, channel_id) DO UPDATE SET seq = greatest(news.seq, excluded.seq)
		)
		SELECT `+tellAccountSQL("account", wire.EventCounts, "''")+` FROM (SELECT DISTINCT unnest($1::text[]) AS account) each_account`,
		accounts, slots, takerAccounts, takers, channels, seqs)
	return err
}
