package forget

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// deleteMessages deletes a batch of a dissolved channel's messages, with their cases.
func (j job) deleteMessages(ctx context.Context, tx pgx.Tx, b batch) error {
	if len(b.Chosen) == 0 {
		return nil
	}
	if err := j.unindex(ctx, tx, search.Everywhere, b); err != nil {
		return err
	}
	run := postgres.Args{"channel": j.ChannelID, "through": b.Through}
	chosen := postgres.Args{"messages": b.Chosen}
	statements := &pgx.Batch{}
	statements.Queue(`DELETE FROM unindexed_messages WHERE channel_id = @channel AND seq <= @through`, run)
	queueDeleteCases(statements, `SELECT id FROM cases WHERE message_id = ANY (@messages)`, chosen)
	statements.Queue(`DELETE FROM messages WHERE id = ANY (@messages)`, chosen)
	return postgres.Send(ctx, tx, "delete a channel's messages", statements)
}

// queueDeleteCases deletes the cases whose ids a query gives, with all that hangs on them.
func queueDeleteCases(statements *pgx.Batch, ids string, args postgres.Args) {
	statements.Queue(`
		WITH gone AS (SELECT ARRAY(`+ids+`) AS ids),
			reports_gone AS (DELETE FROM reports USING gone WHERE case_id = ANY (gone.ids)),
			notes_gone AS (DELETE FROM case_notes USING gone WHERE case_id = ANY (gone.ids)),
			links_gone AS (DELETE FROM case_decisions USING gone WHERE case_id = ANY (gone.ids))
		DELETE FROM cases USING gone WHERE id = ANY (gone.ids)`, args)
}

// deleteRecords deletes a batch of what a dissolved channel has besides messages, and reports whether there may be more.
func deleteRecords(ctx context.Context, tx pgx.Tx, channel string) (more bool, err error) {
	return postgres.Value[bool](ctx, tx, "delete a channel's records", `
		WITH decisions_gone AS (
			DELETE FROM decisions WHERE id = ANY (ARRAY(SELECT id FROM decisions WHERE channel_id = @channel LIMIT @rows)) RETURNING 1
		), members_gone AS (
			DELETE FROM past_members WHERE ctid = ANY (ARRAY(SELECT ctid FROM past_members WHERE channel_id = @channel LIMIT @rows))
			RETURNING 1
		), case_counts_gone AS (
			DELETE FROM case_counts WHERE channel_id = @channel
		), decision_counts_gone AS (
			DELETE FROM decision_counts WHERE channel_id = @channel
		)
		SELECT @rows IN ((SELECT count(*) FROM decisions_gone), (SELECT count(*) FROM members_gone))`,
		postgres.Args{"channel": channel, "rows": batchRows})
}
