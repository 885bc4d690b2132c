package messaging

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// eraseSQL erases the messages $1, and returns the block of each search text that it deleted.
// A channel's message is indexed under its channel, and a direct one under each side's account.
const eraseSQL = `
	WITH erased AS (UPDATE messages SET text = $2, removed = true WHERE id = ANY ($1) RETURNING channel_id, seq, at), indexed AS MATERIALIZED (
		SELECT b.id AS block_id, m.channel_id, m.seq FROM erased m, LATERAL (
			SELECT m.channel_id AS scope UNION SELECT account_id FROM readers WHERE channel_id = m.channel_id AND kind = 'direct'
		) s, LATERAL (SELECT id FROM search_blocks WHERE scope = s.scope AND m.at BETWEEN first_at AND last_at OFFSET 0) b
	)
	DELETE FROM search_texts t USING indexed i
	WHERE t.block_id = ANY (ARRAY(SELECT block_id FROM indexed)) AND (t.block_id, t.channel_id, t.seq) = (i.block_id, i.channel_id, i.seq)
	RETURNING t.block_id`

// erase takes the words of some messages out of everything that holds them. Nothing else may change a stored message's text.
func erase(ctx context.Context, tx pgx.Tx, messages ...string) error {
	if len(messages) == 0 {
		return nil
	}
	// A digest that has read the words must store them first, so that they are found here.
	if _, err := tx.Exec(ctx, lockDigestSQL); err != nil {
		return fmt.Errorf("wait for the digest: %w", err)
	}
	blocks, err := postgres.Collect(ctx, tx, postgres.Column[int64], eraseSQL, messages, wire.RemovedText)
	if err != nil {
		return fmt.Errorf("erase messages: %w", err)
	}
	slices.Sort(blocks)
	for _, block := range slices.Compact(blocks) {
		if err := rebuildSignature(ctx, tx, block); err != nil {
			return fmt.Errorf("rebuild a search block's signature: %w", err)
		}
	}
	// Accounts that have left a channel can still read it, so they are told too.
	_, err = tx.Exec(ctx, `
		SELECT `+tellAccountSQL("account_id", wire.EventMessage, "channel_id")+` FROM readers
		WHERE channel_id = ANY (ARRAY(SELECT DISTINCT channel_id FROM messages WHERE id = ANY ($1)))`, messages)
	return err
}

// rebuildSignature makes a block's signature from the texts that it still has. The old one would confirm guesses at those that are gone.
func rebuildSignature(ctx context.Context, tx pgx.Tx, block int64) error {
	var folded, sender, taker string
	rebuilt, weight := make(signature, signatureBytes), 0
	rows, _ := tx.Query(ctx, `SELECT folded, sender_id, taker_id FROM search_texts WHERE block_id = $1`, block)
	_, err := pgx.ForEachRow(rows, []any{&folded, &sender, &taker}, func() error {
		rebuilt.add(folded, sender, taker)
		weight += len(folded) + rowWeight
		return nil
	})
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE search_blocks SET signature = $2, weight = $3 WHERE id = $1`, block, []byte(rebuilt), weight)
	return err
}
