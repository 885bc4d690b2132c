package browse

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

const (
	// A search reads so much of what waits to be indexed. That is seldom more than half a second's messages.
	unindexedRows, unindexedBytes = 2000, 512 << 10
	// An account with more of its own waits so long for the index, looking again after each pause.
	backlogPatience, backlogPause = 4 * time.Second, 100 * time.Millisecond
)

// unindexed is what an account may read of the messages that wait to be indexed.
type unindexed struct {
	messages []search.Message
	// lacksOwn says that there were too many, and that one of those left out is the account's own.
	lacksOwn bool
}

// queueUnindexed takes the account's own messages first and then the shortest, so that what it leaves out is a flood.
// Call what it returns once the batch has been sent.
func queueUnindexed(batch *pgx.Batch, account string) func() unindexed {
	var rows []struct {
		search.Message
		Fits bool
	}
	postgres.Queue(batch, &rows, "read unindexed messages", `
		SELECT channel_id AS channel, seq, at, sender_id AS sender, fits, CASE WHEN fits THEN text ELSE '' END AS text,
			CASE WHEN direct AND fits THEN coalesce((
				SELECT participant_id FROM members WHERE channel_id = sized.channel_id AND participant_id <> sender_id
			), '') ELSE '' END AS recipient
		FROM (
			SELECT *, sum(octet_length(text)) OVER in_turn <= @bytes AND row_number() OVER in_turn <= @rows AS fits
			FROM (
				SELECT m.*, r.direct, (SELECT account_id FROM participants WHERE id = m.sender_id) = @account AS own
				FROM (SELECT channel_id, array_agg(seq ORDER BY seq DESC) AS seqs FROM unindexed_messages GROUP BY 1) queue
				CROSS JOIN LATERAL (
					SELECT kind = 'direct' AS direct FROM readers WHERE channel_id = queue.channel_id AND account_id = @account OFFSET 0
				) r
				CROSS JOIN unnest(queue.seqs[:@rows::integer + 1]) newest (seq)
				CROSS JOIN LATERAL (
					SELECT channel_id, seq, at, sender_id, text FROM messages
					WHERE channel_id = queue.channel_id AND seq = newest.seq AND NOT removed OFFSET 0
				) m
			) readable
			WINDOW in_turn AS (ORDER BY NOT own, octet_length(text) ROWS UNBOUNDED PRECEDING)
		) sized
		WHERE fits OR own LIMIT @rows + 1`,
		postgres.Args{"account": account, "rows": unindexedRows, "bytes": unindexedBytes})
	return func() (out unindexed) {
		for _, row := range rows {
			if !row.Fits {
				out.lacksOwn = true
				continue
			}
			out.messages = append(out.messages, row.Message)
		}
		return out
	}
}
