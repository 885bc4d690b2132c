package search

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Remove takes messages' words out of the index. Of each it needs the location and the scopes. The caller holds Lock.
func Remove(ctx context.Context, tx pgx.Tx, messages []Message) error {
	var scopes, channels []string
	var seqs []int64
	var times []time.Time
	for _, m := range messages {
		for _, scope := range m.Scopes {
			scopes = append(scopes, scope)
			channels = append(channels, m.Channel)
			seqs = append(seqs, m.Seq)
			times = append(times, m.At)
		}
	}
	blocks, err := postgres.Values[int64](ctx, tx, "delete search texts", `
		WITH indexed AS MATERIALIZED (
			SELECT b.id AS block_id, m.channel_id, m.seq
			FROM unnest(@scopes::text[], @channels::text[], @seqs::bigint[], @times::timestamptz[]) m (scope, channel_id, seq, at)
			CROSS JOIN LATERAL (SELECT id FROM search_blocks WHERE scope = m.scope AND m.at BETWEEN first_at AND last_at OFFSET 0) b
		)
		DELETE FROM search_texts t USING indexed i
		WHERE t.block_id = ANY (ARRAY(SELECT block_id FROM indexed))
			AND (t.block_id, t.channel_id, t.seq) = (i.block_id, i.channel_id, i.seq)
		RETURNING t.block_id`,
		postgres.Args{"scopes": scopes, "channels": channels, "seqs": seqs, "times": times})
	if err != nil {
		return err
	}
	slices.Sort(blocks)
	for _, id := range slices.Compact(blocks) {
		if err := rebuildSignature(ctx, tx, id); err != nil {
			return err
		}
	}
	return nil
}

// rebuildSignature makes a block's signature from the texts that it still has. The old one would confirm guesses at the others.
func rebuildSignature(ctx context.Context, tx pgx.Tx, id int64) error {
	type text struct{ Folded, SenderID, RecipientID string }
	texts, err := postgres.Rows[text](ctx, tx, "read a search block's texts", `
		SELECT folded, sender_id, recipient_id FROM search_texts WHERE block_id = @id`,
		postgres.Args{"id": id})
	if err != nil {
		return err
	}
	rebuilt := block{Signature: newSignature()}
	for _, t := range texts {
		rebuilt.add(t.Folded, t.SenderID, t.RecipientID)
	}
	return postgres.Exec(ctx, tx, "save a search block's signature", `
		UPDATE search_blocks SET signature = @signature, weight = @weight WHERE id = @id`,
		postgres.Args{"id": id, "signature": []byte(rebuilt.Signature), "weight": rebuilt.Weight})
}
