package core

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Tidy does the slow timed work once: it ends idle sessions, frees what abandoned listeners held, and deletes what has expired.
// Each step runs even if an earlier one failed. Replicas may run it at once.
func (s *Service) Tidy(ctx context.Context) error {
	return errors.Join(
		postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return endIdle(ctx, tx) }),
		postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return endUnresumed(ctx, tx) }),
		releaseAbandoned(ctx, s.db),
		handBackLapsed(ctx, s.db),
		renewBudgets(ctx, s.db),
		dropLapsedWaits(ctx, s.db, true),
		deleteExpired(ctx, s.db),
		forgetOldTurns(ctx, s.db),
		s.settleDeadCredentials(ctx),
	)
}

// endIdle ends sessions with no call for a day, unless they are listening and have called within a week. A guest gets the week.
// A stopped session cannot call, and stays so that its messages wait.
func endIdle(ctx context.Context, tx pgx.Tx) error {
	idle, err := postgres.Rows[Participant](ctx, tx, "find idle sessions", `
		SELECT * FROM participant_facts p
		WHERE p.kind IN ('session', 'guest') AND NOT p.ended AND NOT p.stopped AND NOT EXISTS (
			SELECT FROM listeners l, LATERAL (SELECT greatest(l.created_at, l.last_call) AS called) last
			WHERE l.participant_id = p.id AND (
				called > now() - interval '1 day'
				OR called > now() - interval '7 days' AND (
					p.kind = 'guest' OR l.last_wait > now() - interval '1 day' OR EXISTS (SELECT FROM waits WHERE participant_id = p.id))))
		LIMIT 200 FOR NO KEY UPDATE SKIP LOCKED`, nil)
	if err != nil {
		return err
	}
	for _, p := range idle {
		if err := endForIdleness(ctx, tx, p); err != nil {
			return err
		}
	}
	return nil
}

func endForIdleness(ctx context.Context, tx pgx.Tx, p Participant) error {
	if p.Kind == wire.Guest {
		return endParticipant(ctx, tx, p)
	}
	return suspendSession(ctx, tx, p, fmt.Sprintf(
		"The session %[1]s ended after a day with no call. Call register with `resume` set to %[1]s to carry it on.", p.ID))
}

// suspendSession ends a session so that it can be resumed, with its channels and unread messages.
func suspendSession(ctx context.Context, tx pgx.Tx, session Participant, farewell string) error {
	err := postgres.Exec(ctx, tx, "suspend a session", `
		WITH kept AS (
			UPDATE members m SET dormant = true FROM channels c WHERE m.participant_id = @id AND c.id = m.channel_id AND c.kind <> 'direct'
		)
		UPDATE participants SET ended_at = now(), resumable = true WHERE id = @id
		RETURNING notify_account(account_id, 'participant', id)`,
		postgres.Args{"id": session.ID})
	if err != nil {
		return err
	}
	return endListenersOf(ctx, tx, session, farewell)
}

// endUnresumed ends permanently the idle sessions that nobody has resumed in time.
func endUnresumed(ctx context.Context, tx pgx.Tx) error {
	expired, err := postgres.Rows[Participant](ctx, tx, "find sessions that were not resumed", `
		SELECT id, account_id AS account, kind FROM participants
		WHERE kind IN ('session', 'guest') AND resumable AND ended_at < now() - interval '8 days'
		LIMIT 200 FOR NO KEY UPDATE SKIP LOCKED`, nil)
	if err != nil {
		return err
	}
	for _, session := range expired {
		if err := endParticipant(ctx, tx, session); err != nil {
			return err
		}
		// Unlike one that its owner ended, it may be reported again, and is then a new session.
		err := postgres.Exec(ctx, tx, "forget a reported session's key", `
			UPDATE reported_sessions SET host_session = NULL WHERE participant_id = @id`,
			postgres.Args{"id": session.ID})
		if err != nil {
			return err
		}
	}
	return nil
}

func deleteExpired(ctx context.Context, db postgres.DB) error {
	return postgres.Exec(ctx, db, "delete expired rows", `
		DELETE FROM bindings WHERE at < now() - interval '15 days';
		DELETE FROM activity WHERE slot < now() - interval '16 days';
		DELETE FROM news n USING members m
		WHERE m.channel_id = n.channel_id AND m.participant_id = n.participant_id AND m.acked_seq >= n.seq`, nil)
}
