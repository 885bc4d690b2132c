package browse

import (
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// side is one of a direct conversation's two members.
type side struct {
	wire.Party
	Channel string
}

// queuedSides is some conversations' sides, to be read with a batch.
type queuedSides struct{ rows []side }

func queueSides(batch *pgx.Batch, account string, channels []string) *queuedSides {
	q := &queuedSides{}
	postgres.Queue(batch, &q.rows, "read conversations' sides", `
		SELECT m.channel_id AS channel, p.id, p.handle, p.kind, p.stopped, m.deleted,
			p.account_id = @account AS own, p.ended_at IS NOT NULL AS ended, p.one_way <> '' AS one_way,
			p.account_id <> @account
				AND EXISTS (SELECT FROM blocks WHERE account_id = @account AND blocked_id IN (p.account_id, p.id)) AS blocked,
			p.account_id <> @account AND p.kind IN ('human', 'session')
				AND are_teammates(p.id, (SELECT id FROM participants WHERE account_id = @account AND kind = 'human')) AS teammate,
			p.shared AND p.ended_at IS NULL AND EXISTS (
				SELECT FROM readers WHERE channel_id = p.team_id AND account_id = @account AND until_seq IS NULL OFFSET 0
			) AS shared,
			CASE WHEN p.account_id = @account THEN greatest(m.returned_seq, m.acked_seq) ELSE 0 END AS read_to,
			CASE WHEN p.account_id = @account THEN m.taken_over_until END AS taken_over_until
		FROM members m, LATERAL (SELECT * FROM participants WHERE id = m.participant_id OFFSET 0) p
		WHERE m.channel_id = ANY (@channels)`,
		postgres.Args{"account": account, "channels": channels})
	return q
}

// byChannel returns each conversation's sides, once the batch has been sent.
func (q *queuedSides) byChannel() map[string][]wire.Party {
	sides := make(map[string][]wire.Party, len(q.rows)/2)
	for _, row := range q.rows {
		sides[row.Channel] = append(sides[row.Channel], row.Party)
	}
	for _, both := range sides {
		slices.SortFunc(both, ownAgentsFirst)
	}
	return sides
}

var kindRanks = map[wire.Kind]int{wire.Session: 1, wire.Human: 2}

func ownAgentsFirst(a, b wire.Party) int {
	switch {
	case a.Own == b.Own:
		return cmp.Or(cmp.Compare(kindRanks[a.Kind], kindRanks[b.Kind]), cmp.Compare(a.Handle, b.Handle))
	case a.Own:
		return -1
	}
	return 1
}

// setSender names a direct message's sender. That is one of the two sides, which are read anyway.
func setSender(message *wire.Message, sides []wire.Party) {
	for _, side := range sides {
		if side.ID == message.SenderID {
			message.Sender = side.Handle
			message.InPerson = message.InPerson || side.Kind == wire.Human
		}
	}
}
