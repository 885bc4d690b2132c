package core

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// Draft is a message about to be stored.
type Draft struct {
	Channel                 string
	Sender                  Participant
	Kind                    wire.MessageKind
	Text, ClientID, ReplyTo string
	Reported                wire.MessageRef
	Choices                 []string
	// Question says that the choices are put to a person, and ByOwner that the sender's owner writes in its place.
	Question, ByOwner bool

	// amongTeammates keeps it from counting as having written to the other side, who could then answer long after the project.
	amongTeammates bool
	// watch, if set, has it refused where its sender is paused, and otherwise counted.
	watch *loopWatch
	// unlocked says that its channel of many is still to be locked, and its sender's right to post there checked again.
	unlocked bool
}

// postSQL is one statement, so a direct message costs one round trip. Updating the channel's
// row first queues its senders, which is what keeps seq free of gaps and times in order.
const postSQL = `
	WITH c AS (
		UPDATE channels SET last_seq = last_seq + 1, last_at = greatest(clock_timestamp(), last_at + interval '1 microsecond')
		WHERE id = @channel AND deleted_by IS NULL AND (NOT @unlocked OR ` + mayPostSQL + `) AND NOT (@watched AND EXISTS (
			SELECT FROM loop_sides WHERE channel_id = @channel AND participant_id = @sender
				AND CASE WHEN paused THEN NOT passes_pause(channel_id, participant_id, after_seq) END))
		RETURNING id, kind, last_seq, last_at
	), stored AS (
		INSERT INTO messages (
			channel_id, seq, at, sender_id, id, kind, text, client_id, reply_to, reported_channel, reported_message,
			choices, question, by_owner)
		SELECT id, last_seq, last_at, @sender, @id, @kind, @text, nullif(@client_id, ''), nullif(@reply_to, ''),
			nullif(@reported_channel, ''), nullif(@reported_message, ''), nullif(@choices::text[], '{}'), @question, @by_owner
		FROM c
	), queued AS (
		INSERT INTO unindexed_messages (channel_id, seq) SELECT id, last_seq FROM c
	), own_cursor AS (
		UPDATE members m SET wrote = wrote OR @invites_reply, served_by = coalesce(nullif(@listener, 0), served_by),
			acked_seq = CASE WHEN acked_seq = c.last_seq - 1 THEN c.last_seq ELSE (
				SELECT CASE WHEN seq = c.last_seq - 1 THEN c.last_seq ELSE seq END FROM past_own(@channel, @sender, acked_seq)
			) END
		FROM c WHERE m.channel_id = @channel AND m.participant_id = @sender RETURNING c.last_at
	), sender AS (
		-- Reading own_cursor locks the membership before the participant, as a read does.
		UPDATE participants p SET last_send = own_cursor.last_at FROM own_cursor
		WHERE p.id = @sender AND @kind = 'message' AND NOT @by_owner
	), listed AS (
		UPDATE readers r SET last_at = c.last_at FROM c WHERE r.channel_id = c.id AND c.kind = 'direct'
	), others AS (
		SELECT EXISTS (SELECT FROM waits w WHERE w.participant_id = m.participant_id) AS connected,
			CASE WHEN c.kind = 'direct' THEN notify_participant(m.participant_id, 'message') END
		FROM members m, c WHERE m.channel_id = @channel AND m.participant_id <> @sender AND NOT m.dormant
	)
	SELECT last_seq AS seq, last_at AS at,
		(SELECT count(*) FROM others WHERE connected) AS connected,
		(SELECT count(*) FROM others WHERE NOT connected) AS waiting,
		(SELECT count(notify_account(account_id, 'message', channel_id)) FROM readers WHERE channel_id = @channel AND until_seq IS NULL)
			AS accounts_notified,
		CASE WHEN kind <> 'direct' THEN announce('channel:' || id, 'message', '') END IS NOT NULL AS channel_notified
	FROM c`

// Post stores a message and announces it. The caller has checked that the sender may.
func Post(ctx context.Context, db postgres.DB, d Draft) (wire.Sent, error) {
	type posted struct {
		Seq int64
		At  time.Time
		wire.Delivery
		AccountsNotified int
		ChannelNotified  bool
	}
	id := secret.NewID(messagePrefix)
	var rows []posted
	batch := &pgx.Batch{}
	if d.unlocked {
		// A batch is one transaction, and its next statement sees whatever was done while this one waited.
		batch.Queue(lockChannelSQL, postgres.Args{"id": d.Channel})
	}
	postgres.Queue(batch, &rows, "store a message", postSQL, postgres.Args{
		"id": id, "channel": d.Channel, "sender": d.Sender.ID, "listener": d.Sender.servingListener(),
		"kind": d.Kind, "text": d.Text, "client_id": d.ClientID, "reply_to": d.ReplyTo,
		"reported_channel": d.Reported.Channel, "reported_message": d.Reported.Message,
		"choices": d.Choices, "question": d.Question, "by_owner": d.ByOwner,
		"watched": d.watch != nil, "unlocked": d.unlocked, "invites_reply": !d.amongTeammates && d.Kind != wire.System,
	})
	queueTurn(batch, d, id)
	if d.Sender.Kind == wire.Human || d.ByOwner {
		queueReadByWriting(batch, d)
	}
	if err := postgres.Send(ctx, db, "post a message", batch); err != nil {
		return wire.Sent{}, err
	}
	if len(rows) == 0 {
		return wire.Sent{}, whyNotPosted(ctx, db, d)
	}
	stored := rows[0]
	receipt := wire.Receipt{
		ID: id, Channel: d.Channel, Seq: stored.Seq, At: stored.At, Sender: d.Sender.Handle, SenderID: d.Sender.ID, Kind: d.Kind,
	}
	return wire.Sent{Message: receipt, Delivery: stored.Delivery}, nil
}

// whyNotPosted tells a pause from a channel that is no longer there for the sender.
func whyNotPosted(ctx context.Context, db postgres.DB, d Draft) error {
	mayPost, err := postgres.Value[bool](ctx, db, "ask why a message was not stored", `
		SELECT EXISTS (SELECT FROM channels WHERE id = @channel AND deleted_by IS NULL AND `+mayPostSQL+`)`,
		postgres.Args{"channel": d.Channel, "sender": d.Sender.ID})
	if err != nil {
		return err
	}
	if mayPost && d.watch != nil {
		return errLoopPaused
	}
	return errNoChannel(d.Channel)
}
