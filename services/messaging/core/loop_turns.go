package core

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// A send counts its turn in the round trip that stores it. Only a regular, by is_regular in SQL, goes on to look for a loop.
const (
	// lookEvery is how many of a regular's turns pass between two looks.
	lookEvery = 5
	// keptTurns is how many of a sender's turns are remembered.
	keptTurns = 150
)

var errLoopPaused = wire.ErrLoopPaused.New("This exchange is paused: agents took about %d turns in it within ten minutes, with no person "+
	"taking part. This message was not sent. Stop now. Do not try again, and do not carry on in another conversation. "+
	"Your owner has been told, and can resume it.", wire.LoopTurns)

// loopWatch goes with an agent's message where loops are paused.
type loopWatch struct {
	// counted has a row if the message was a turn.
	counted []struct{ Due bool }
}

// isDue reports whether it is time to look for a loop.
func (w *loopWatch) isDue() bool { return w != nil && len(w.counted) > 0 && w.counted[0].Due }

// queueTurn follows the storing of a message, while its channel is still locked. It does nothing if that was not stored.
func queueTurn(batch *pgx.Batch, d Draft, message string) {
	byPerson := d.ByOwner || d.Sender.Kind == wire.Human || d.Sender.Kind == wire.Guest
	if d.Kind != wire.Said || !byPerson && d.watch == nil {
		return
	}
	if byPerson {
		batch.Queue(`DELETE FROM turns WHERE channel_id = @channel AND (@by_owner OR to_id = @channel)`,
			postgres.Args{"channel": d.Channel, "by_owner": d.ByOwner})
	}
	// Nothing can be written to one that is one-way, so it answers nobody.
	if d.ByOwner || d.Sender.OneWay != "" {
		return
	}
	watch := d.watch
	if watch == nil {
		watch = &loopWatch{}
	}
	postgres.Queue(batch, &watch.counted, "count a turn", `
		INSERT INTO turns AS mine (channel_id, sender_id, to_id, by_person, times)
		SELECT c.id, @sender, CASE WHEN c.kind <> 'direct' THEN c.id ELSE (
				SELECT participant_id FROM members WHERE channel_id = c.id AND participant_id <> @sender
			) END, @by_person, ARRAY[c.last_at]
		FROM channels c
		LEFT JOIN turns last ON last.channel_id = @channel AND last.sender_id = @sender
		WHERE c.id = @channel AND (c.kind = 'direct' OR NOT @by_person) AND EXISTS (SELECT FROM messages WHERE id = @message)
			AND (last.times IS NULL OR EXISTS (
				SELECT FROM turns heard
				WHERE heard.to_id = CASE WHEN c.kind = 'direct' THEN @sender ELSE c.id END AND heard.times[1] > last.times[1]))
		ON CONFLICT (channel_id, sender_id) DO UPDATE SET taken = mine.taken + 1, times = excluded.times || mine.times[:@kept - 1]
		RETURNING CASE WHEN taken % @every = 0 AND is_regular(mine, now() - @window::interval)
			THEN NOT EXISTS (SELECT FROM loop_allowances WHERE account_id = @account AND channel_id = @channel)
			ELSE false END AS due`,
		postgres.Args{
			"channel": d.Channel, "sender": d.Sender.ID, "account": d.Sender.Account, "message": message, "by_person": byPerson,
			"kept": keptTurns, "every": lookEvery, "window": wire.LoopWindow,
		})
}

// forgetOldTurns passes over the rows that a send has in hand.
func forgetOldTurns(ctx context.Context, db postgres.DB) error {
	return postgres.Exec(ctx, db, "forget old turns", `
		DELETE FROM turns
		WHERE ctid = ANY (ARRAY(SELECT ctid FROM turns WHERE times[1] < now() - @window::interval FOR UPDATE SKIP LOCKED))`,
		postgres.Args{"window": wire.LoopWindow})
}
