package messaging

import (
	"context"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	// unsignedColumns read a message m, and messageColumns its sender s too.
	unsignedColumns = `m.id, m.channel_id, m.seq, m.at, m.sender_id, m.kind, m.text, coalesce(m.reply_to, ''), m.removed,
		CASE WHEN m.reported_message IS NOT NULL THEN json_build_object('channel', m.reported_channel, 'message', m.reported_message) END`
	messageColumns = unsignedColumns + `, s.handle, s.kind = 'human'`

	withSender = ` JOIN participants s ON s.id = m.sender_id `
	// betweenSQL picks a channel's messages from one number to another.
	betweenSQL = ` WHERE m.channel_id = $1 AND m.seq BETWEEN $2 AND $3 ORDER BY m.seq`
)

// excerpt has columns read only the start of the text, for lists.
func excerpt(columns string) string {
	return strings.Replace(columns, "m.text", "substr(m.text, 1, 200)", 1)
}

func unsignedTargets(m *wire.Message) []any {
	return []any{&m.ID, &m.Channel, &m.Seq, &m.At, &m.SenderID, &m.Kind, &m.Text, &m.ReplyTo, &m.Removed, &m.Reported}
}

func messageTargets(m *wire.Message) []any { return append(unsignedTargets(m), &m.Sender, &m.InPerson) }

func findMessage(ctx context.Context, db postgres.DB, field, channel, id string) (wire.Message, error) {
	var m wire.Message
	err := db.QueryRow(ctx, `SELECT `+messageColumns+` FROM messages m`+withSender+`WHERE m.id = $1 AND m.channel_id = $2`,
		strings.ToLower(strings.TrimSpace(id)), channel).Scan(messageTargets(&m)...)
	return m, postgres.IfMissing(err, wire.ErrMessageNotFound.New("That channel has no message with the id %.80q.", id).At(field))
}

// messagesBetween returns a channel's messages numbered from first to last.
func messagesBetween(ctx context.Context, db postgres.DB, channel string, first, last int64) ([]wire.Message, error) {
	return postgres.Collect(ctx, db, messageTargets, `SELECT `+messageColumns+` FROM messages m`+withSender+betweenSQL, channel, first, last)
}

// draft is a message about to be stored.
type draft struct {
	channel                 string
	sender                  party
	kind                    wire.MessageKind
	text, clientID, replyTo string
	reported                wire.MessageRef
}

// postSQL is one statement, so a direct message costs one round trip. Updating the channel's
// row first queues its senders, which is what keeps seq free of gaps and times in order.
var postSQL = `
	WITH c AS (
		UPDATE channels SET last_seq = last_seq + 1, last_at = greatest(clock_timestamp(), last_at + interval '1 microsecond')
		WHERE id = $1 RETURNING id, kind, last_seq, last_at
	), stored AS (
		INSERT INTO messages (channel_id, seq, at, sender_id, id, kind, text, client_id, reply_to, reported_channel, reported_message)
		SELECT id, last_seq, last_at, $2, $3, $4, $5, nullif($6, ''), nullif($7, ''), nullif($8, ''), nullif($9, '') FROM c
	), queued AS (
		INSERT INTO undigested (channel_id, seq) SELECT id, last_seq FROM c
	), own_cursor AS (
		UPDATE members m SET wrote = true, served_by = coalesce(nullif($10, 0), served_by),
			acked_seq = CASE WHEN acked_seq = c.last_seq - 1 THEN c.last_seq ELSE acked_seq END
		FROM c WHERE m.channel_id = c.id AND m.participant_id = $2 RETURNING c.last_at
	), sender AS (
		-- Reading own_cursor locks the membership before the participant, as a read does.
		UPDATE participants p SET last_send = own_cursor.last_at FROM own_cursor WHERE p.id = $2 AND $4 = 'message'
	), listed AS (
		UPDATE readers r SET last_at = c.last_at FROM c WHERE r.channel_id = c.id AND c.kind = 'direct'
	), others AS (
		SELECT ` + connectedSQL("m.participant_id") + ` AS connected,
			` + tellParticipantSQL("m.participant_id", wire.EventMessage) + `
		FROM members m WHERE m.channel_id = $1 AND m.participant_id <> $2 AND NOT m.dormant
	)
	SELECT last_seq, last_at, (SELECT count(*) FROM others WHERE connected), (SELECT count(*) FROM others WHERE NOT connected),
		(SELECT count(` + tellAccountSQL("account_id", wire.EventMessage, "channel_id") + `) FROM readers WHERE channel_id = $1 AND until_seq IS NULL)
	FROM c`

// post stores a message and announces it. The caller has checked that the sender may.
func post(ctx context.Context, db postgres.DB, d draft) (wire.Sent, error) {
	out := wire.Sent{Message: wire.Receipt{ID: secret.NewID("m_"), Channel: d.channel, Sender: d.sender.handle, SenderID: d.sender.id, Kind: d.kind}}
	err := db.QueryRow(ctx, postSQL, d.channel, d.sender.id, out.Message.ID, d.kind, d.text, d.clientID, d.replyTo, d.reported.Channel, d.reported.Message, d.sender.server()).
		Scan(&out.Message.Seq, &out.Message.At, &out.Delivery.Connected, &out.Delivery.Waiting, nil)
	return out, err
}
