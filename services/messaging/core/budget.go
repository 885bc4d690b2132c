package core

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// The SQL function keep_usage does the counting, and raises and settles the inbox's item.

const oneDay = 24 * time.Hour

// nextReset is the next midnight in UTC.
func nextReset() time.Time { return time.Now().UTC().Truncate(oneDay).Add(oneDay) }

// deliverWithinBudget refuses a sender that was found spent before it stores anything. The database refuses one that lost a race.
func (s *Service) deliverWithinBudget(ctx context.Context, c Caller, sender Participant, in wire.SendRequest) (wire.Sent, error) {
	if sender.MessagesSpent {
		return wire.Sent{}, errBudgetSpent(sender)
	}
	out, err := s.deliver(ctx, c, sender, in)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.ConstraintName == "message_budget" {
		return wire.Sent{}, errBudgetSpent(sender)
	}
	return out, err
}

func errBudgetSpent(sender Participant) error {
	reset := nextReset()
	refusal := wire.ErrBudgetSpent.New(
		"Not sent: %s has sent all the messages that its owner allows it in a day. Stop sending, and do not retry or send as another. "+
			"The budget resets at 00:00 UTC on %s. Its owner has been told, and can raise it.", sender.Handle, reset.Format(time.DateOnly))
	refusal.RetryAfter = time.Until(reset).Truncate(time.Second) + time.Second
	return refusal
}

// TakeWake reports whether a participant may be told of the waking messages that wait for it.
// That counts as a wake if one of them came after its last. Otherwise it repeats that wake, which is free.
func TakeWake(ctx context.Context, db postgres.DB, p Participant) (bool, error) {
	return postgres.Retrying(func() (bool, error) {
		// A count that a crash loses is not worth keeping every wake waiting for the disk.
		return postgres.Value[bool](ctx, db, "count a wake", `
			SELECT CASE WHEN EXISTS (
				SELECT FROM readable_now(@participant, @listener) c, LATERAL (
					SELECT coalesce((
						SELECT seq FROM messages
						WHERE channel_id = c.id AND seq > greatest(c.acked_seq, c.last_seq - @depth) AND at <= me.woken_at
						ORDER BY seq DESC LIMIT 1
					), greatest(c.acked_seq, c.last_seq - @depth)) AS seq OFFSET 0
				) told
				WHERE c.owner_wrote AND (SELECT owner_seq FROM channels WHERE id = c.id) > told.seq OR EXISTS (
					SELECT FROM wake_reasons(me, a.mentions, c.id, c.direct, c.creator_id, told.seq) WHERE reason <> '' OFFSET 0)
			) THEN set_config('synchronous_commit', 'off', true) IS NOT NULL AND take_wake(me.id, me.woken_at) ELSE true END
			FROM participants me JOIN accounts a ON a.id = me.account_id WHERE me.id = @participant`,
			postgres.Args{"participant": p.ID, "listener": p.servingListener(), "depth": wakeDepth})
	})
}

// WakesSpent reports whether a participant has had all of today's wakes.
func WakesSpent(ctx context.Context, db postgres.DB, p Participant) (bool, error) {
	return postgres.Value[bool](ctx, db, "ask whether wakes are spent", `
		SELECT wakes_spent AND usage_day = utc_day() FROM participants WHERE id = @id`,
		postgres.Args{"id": p.ID})
}

// renewBudgets turns the day for those that are spent, which wakes them for what waits. Any other's turns when it is next used.
func renewBudgets(ctx context.Context, db postgres.DB) error {
	const batch = 200
	for {
		renewed, err := postgres.Affected(ctx, db, "renew spent budgets", `
			UPDATE participants SET usage_day = utc_day() WHERE id = ANY (ARRAY(
				SELECT id FROM participants WHERE (messages_spent OR wakes_spent) AND usage_day < utc_day()
				LIMIT @batch FOR NO KEY UPDATE SKIP LOCKED))`,
			postgres.Args{"batch": batch})
		if err != nil || renewed < batch {
			return err
		}
	}
}
