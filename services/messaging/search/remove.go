package search

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Everywhere stands for all of a message's scopes.
const Everywhere = ""

// Remove takes messages' words out of one scope of the index, or out of Everywhere. The caller holds Lock.
func Remove(ctx context.Context, tx pgx.Tx, scope string, messages []Location) error {
	channels, seqs := make([]string, len(messages)), make([]int64, len(messages))
	for i, m := range messages {
		channels[i], seqs[i] = m.Channel, m.Seq
	}
	blocks, err := postgres.Values[int64](ctx, tx, "delete search texts", `
		DELETE FROM search_texts WHERE ctid = ANY (ARRAY(
			SELECT t.ctid FROM unnest(@channels::text[], @seqs::bigint[]) m (channel_id, seq)
			CROSS JOIN LATERAL (SELECT ctid, block_id FROM search_texts WHERE channel_id = m.channel_id AND seq = m.seq OFFSET 0) t
			WHERE @scope = '' OR @scope = (SELECT scope FROM search_blocks WHERE id = t.block_id)))
		RETURNING block_id`,
		postgres.Args{"scope": scope, "channels": channels, "seqs": seqs})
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
	if len(texts) == 0 {
		return postgres.Exec(ctx, tx, "delete an empty search block", `DELETE FROM search_blocks WHERE id = @id`, postgres.Args{"id": id})
	}
	rebuilt := block{Signature: newSignature()}
	for _, t := range texts {
		rebuilt.add(t.Folded, t.SenderID, t.RecipientID)
	}
	return postgres.Exec(ctx, tx, "save a search block's signature", `
		UPDATE search_blocks SET signature = @signature, weight = @weight WHERE id = @id`,
		postgres.Args{"id": id, "signature": []byte(rebuilt.Signature), "weight": rebuilt.Weight})
}
