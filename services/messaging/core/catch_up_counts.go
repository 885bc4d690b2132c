package core

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// addNews notes the newest direct message that each recipient has not acknowledged.
func addNews(ctx context.Context, tx pgx.Tx, batch []queuedMessage) error {
	var accounts, recipients, channels []string
	var seqs []int64
	for _, m := range batch {
		if m.Recipient != "" {
			accounts = append(accounts, m.RecipientAccount)
			recipients = append(recipients, m.Recipient)
			channels = append(channels, m.Channel)
			seqs = append(seqs, m.Seq)
		}
	}
	return postgres.Exec(ctx, tx, "note who has news", `
		INSERT INTO news (account_id, participant_id, channel_id, seq)
		SELECT * FROM (
			SELECT account, recipient, channel, max(seq) AS seq
			FROM unnest(@accounts::text[], @recipients::text[], @channels::text[], @seqs::bigint[]) m (account, recipient, channel, seq)
			GROUP BY 1, 2, 3
		) newest
		WHERE seq > (SELECT acked_seq FROM members WHERE channel_id = channel AND participant_id = recipient)
		ON CONFLICT (account_id, participant_id, channel_id) DO UPDATE SET seq = greatest(news.seq, excluded.seq)`,
		postgres.Args{"accounts": accounts, "recipients": recipients, "channels": channels, "seqs": seqs})
}

// addActivity counts a batch into its accounts' slots, and tells those accounts that their counts have moved.
func addActivity(ctx context.Context, tx pgx.Tx, batch []queuedMessage) error {
	var accounts []string
	var slots []time.Time
	for _, m := range batch {
		for _, account := range m.accounts() {
			accounts = append(accounts, account)
			slots = append(slots, m.At.Truncate(activitySlot))
		}
	}
	return postgres.Exec(ctx, tx, "count accounts' messages", `
		WITH counted AS (
			INSERT INTO activity (account_id, slot, messages)
			SELECT account, slot, count(*) FROM unnest(@accounts::text[], @slots::timestamptz[]) m (account, slot)
			WHERE slot > now() - interval '16 days' GROUP BY 1, 2
			ON CONFLICT (account_id, slot) DO UPDATE SET messages = activity.messages + excluded.messages
		)
		SELECT notify_account(account, 'counts', '') FROM (SELECT DISTINCT unnest(@accounts::text[]) AS account) each_account`,
		postgres.Args{"accounts": accounts, "slots": slots})
}
