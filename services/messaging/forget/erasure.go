package forget

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
	"github.com/meshdeck/meshdeck/services/messaging/quotation"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// A batch holds the search index's lock, so it is bounded in rows and in bytes.
const batchRows, batchBytes = 500, 512 << 10

// Erasure is the id of a row of the table erasures, or 0 for none.
type Erasure int64

// cause says which of a run of messages an erasure is about. The table says what each means.
type cause string

const (
	ofOwn          cause = "own"
	ofConversation cause = "conversation"
	ofModeration   cause = "moderation"
	ofChannel      cause = "channel"
)

// job is what is left of an erasure.
type job struct {
	ID                   Erasure
	Cause                cause
	ChannelID, AccountID string
	AfterSeq, ThroughSeq int64
}

func accept(ctx context.Context, tx pgx.Tx, j job) (Erasure, error) {
	return postgres.Value[Erasure](ctx, tx, "accept an erasure", `
		INSERT INTO erasures (cause, channel_id, account_id, after_seq, through_seq) VALUES (@cause, @channel, @account, @after, @through)
		RETURNING id`,
		postgres.Args{"cause": j.Cause, "channel": j.ChannelID, "account": j.AccountID, "after": j.AfterSeq, "through": j.ThroughSeq})
}

// Removed has the words wiped of an account's messages that a decision has just removed, from one number through another.
func Removed(ctx context.Context, tx pgx.Tx, channel, account string, first, last int64) (Erasure, error) {
	return accept(ctx, tx, job{Cause: ofModeration, ChannelID: channel, AccountID: account, AfterSeq: first - 1, ThroughSeq: last})
}

// wipeNextBatch does one batch of the erasure that has waited longest, and reports whether there was one.
func wipeNextBatch(ctx context.Context, tx pgx.Tx) (bool, error) {
	j, err := postgres.Row[job](ctx, tx, "take the next erasure", `
		SELECT id, cause, channel_id, account_id, after_seq, through_seq FROM erasures
		ORDER BY touched_at LIMIT 1 FOR UPDATE SKIP LOCKED`, nil)
	if err != nil {
		return false, postgres.IfMissing(err, nil)
	}
	_, err = j.wipeBatch(ctx, tx)
	return true, err
}

// sendToBack follows a failure, so that one erasure that keeps failing holds up no other.
func sendToBack(ctx context.Context, db postgres.DB) error {
	return postgres.Exec(ctx, db, "send an erasure to the back", `
		UPDATE erasures SET touched_at = clock_timestamp()
		WHERE id = (SELECT id FROM erasures ORDER BY touched_at LIMIT 1 FOR UPDATE SKIP LOCKED)`, nil)
}

// wipeBatchOf does one batch of an erasure, and reports whether it has more.
func wipeBatchOf(ctx context.Context, tx pgx.Tx, id Erasure) (bool, error) {
	j, err := postgres.Row[job](ctx, tx, "take an erasure", `
		SELECT id, cause, channel_id, account_id, after_seq, through_seq FROM erasures WHERE id = @id FOR UPDATE`,
		postgres.Args{"id": id})
	if err != nil {
		return false, postgres.IfMissing(err, nil)
	}
	return j.wipeBatch(ctx, tx)
}

// batch is the next of a job's messages.
type batch struct {
	// Through is the number that it reaches.
	Through int64
	// Chosen are the ids of those in it that are to go.
	Chosen []string
}

func (j job) nextBatch(ctx context.Context, tx pgx.Tx) (batch, error) {
	return postgres.Row[batch](ctx, tx, "choose messages to wipe", `
		SELECT coalesce(max(seq), @last) AS through, array_agg(id) FILTER (WHERE chosen) AS chosen
		FROM (
			SELECT *, sum(CASE WHEN chosen OR @cause = 'conversation' THEN size ELSE 0 END) OVER (ORDER BY seq) AS bytes
			FROM (
				SELECT id, seq, octet_length(text) AS size, CASE @cause::text
					WHEN 'channel' THEN true
					WHEN 'moderation' THEN removed_by IS NOT NULL AND text <> @removed AND sender.account_id = @account
					ELSE NOT removed AND may_erase(@account, kind, sender.account_id) END AS chosen
				FROM messages m CROSS JOIN LATERAL (SELECT account_id FROM participants WHERE id = m.sender_id OFFSET 0) sender
				WHERE channel_id = @channel AND seq > @after AND seq <= @last
				OFFSET 0
			) run
		) sized WHERE bytes <= @bytes`,
		postgres.Args{
			"cause": j.Cause, "channel": j.ChannelID, "account": j.AccountID, "removed": wire.RemovedText,
			"after": j.AfterSeq, "last": min(j.AfterSeq+batchRows, j.ThroughSeq), "bytes": batchBytes,
		})
}

// wipeBatch moves a locked job on, and reports whether it has more to do.
func (j job) wipeBatch(ctx context.Context, tx pgx.Tx) (more bool, err error) {
	b, err := j.nextBatch(ctx, tx)
	if err != nil {
		return false, err
	}
	if err := j.wipe(ctx, tx, b); err != nil {
		return false, err
	}
	more = b.Through < j.ThroughSeq
	if !more && j.Cause == ofChannel {
		more, err = deleteRecords(ctx, tx, j.ChannelID)
		if err != nil {
			return false, err
		}
	}
	if !more {
		return false, postgres.Exec(ctx, tx, "end an erasure", `DELETE FROM erasures WHERE id = @id`, postgres.Args{"id": j.ID})
	}
	return true, postgres.Exec(ctx, tx, "move an erasure on", `
		UPDATE erasures SET after_seq = @seq, touched_at = clock_timestamp() WHERE id = @id`,
		postgres.Args{"id": j.ID, "seq": b.Through})
}

func (j job) wipe(ctx context.Context, tx pgx.Tx, b batch) error {
	source := quotation.Source{Channel: j.ChannelID, Account: j.AccountID, Messages: b.Chosen, Placeholder: wire.ErasedText}
	if j.Cause == ofModeration {
		source.Placeholder = wire.RemovedText
	}
	if len(b.Chosen) > 0 {
		if err := quotation.Erase(ctx, tx, source); err != nil {
			return err
		}
	}
	switch j.Cause {
	case ofChannel:
		return j.deleteMessages(ctx, tx, b)
	case ofConversation:
		if err := j.unindex(ctx, tx, j.AccountID, b); err != nil {
			return err
		}
	}
	return core.Wipe(ctx, tx, source.Placeholder, b.Chosen...)
}

// unindex takes all of a batch, chosen or not, out of a scope of the search index.
func (j job) unindex(ctx context.Context, tx pgx.Tx, scope string, b batch) error {
	var run []search.Location
	for seq := j.AfterSeq + 1; seq <= b.Through; seq++ {
		run = append(run, search.Location{Channel: j.ChannelID, Seq: seq})
	}
	if err := search.Lock(ctx, tx); err != nil {
		return err
	}
	return search.Remove(ctx, tx, scope, run)
}
