package browse

import (
	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// queuedWords is some participants' last words, to be read with a batch.
type queuedWords struct {
	rows []struct {
		wire.LastWords
		Sender string
	}
}

// queue reads the messages themselves, so that one that was erased, or that the account can no longer read, gives nothing.
func (q *queuedWords) queue(batch *pgx.Batch, account string, ids []string) {
	postgres.Queue(batch, &q.rows, "read participants' last words", `
		SELECT d.participant_id AS sender, m.* FROM daily_counts d
		CROSS JOIN LATERAL (
			SELECT channel_id AS channel, substr(text, 1, 200) AS text, at, question AND answer IS NULL AND EXISTS (
				SELECT FROM members WHERE channel_id = d.said_in
					AND participant_id = (SELECT id FROM participants WHERE account_id = @account AND kind = 'human')
				OFFSET 0
			) AS asks
			FROM shown_messages WHERE channel_id = d.said_in AND seq = d.said_seq AND NOT removed AND NOT by_owner OFFSET 0
		) m
		WHERE d.participant_id = ANY (@ids) AND EXISTS (
			SELECT FROM readers WHERE channel_id = d.said_in AND account_id = @account AND coalesce(until_seq >= d.said_seq, true)
			OFFSET 0)`,
		postgres.Args{"account": account, "ids": ids})
}

func (q *queuedWords) addTo(records []wire.Record) {
	bySender := make(map[string]*wire.LastWords, len(q.rows))
	for i := range q.rows {
		bySender[q.rows[i].Sender] = &q.rows[i].LastWords
	}
	for i := range records {
		records[i].LastWords = bySender[records[i].ID]
	}
}
