package core

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// Each open wait has a leased row, from which every replica knows who is connected.

const (
	// grace keeps a participant connected between one wait and the next.
	grace = 3 * time.Second
	// lease is how long a wait outlasts a replica that died.
	lease = time.Minute
)

// waitRow is a wait as its table holds it.
type waitRow struct {
	ID          int64  `json:"id"`
	Participant string `json:"participant_id"`
	Listener    int    `json:"listener"`
	Account     string `json:"account_id"`
	Listening   bool   `json:"listening"`
}

// leaseWaits adds or renews rows, and so also restores those that a restart of the database emptied.
// It announces each listener that had none, or that was not listening and now is.
func leaseWaits(ctx context.Context, db postgres.DB, rows []waitRow) error {
	return postgres.Exec(ctx, db, "lease waits", `
		INSERT INTO waits (id, participant_id, listener, account_id, listening, until)
		SELECT id, participant_id, listener, account_id, listening, now() + @lease FROM json_populate_recordset(NULL::waits, @rows)
		ON CONFLICT (id) DO UPDATE SET until = excluded.until WHERE NOT waits.closed
		RETURNING CASE WHEN NOT EXISTS (
			SELECT FROM waits w WHERE w.participant_id = waits.participant_id AND w.listener = waits.listener
				AND (w.listening OR NOT waits.listening)
		) THEN ROW(notify_account(account_id, 'activity', participant_id), notify_team(participant_id, 'activity', participant_id)) END`,
		postgres.Args{"rows": rows, "lease": lease})
}

func (s *Service) renewWaits(ctx context.Context) error {
	var rows []waitRow
	for _, row := range s.openWaits.Range {
		rows = append(rows, row.(waitRow))
	}
	if len(rows) == 0 {
		return nil
	}
	return leaseWaits(ctx, s.db, rows)
}

// closeWait also sets when a session is next told that it is not listening: after a message woke it, once it has replied.
func closeWait(ctx context.Context, db postgres.DB, id int64, w Wait, end WaitEnd) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	reminder := reminderDue
	if end == Found {
		reminder = reminderAfterSend
	}
	// If this fails, the row still lapses with its lease. Nothing here is worth waiting for the disk.
	_ = postgres.Exec(ctx, db, "close a wait", `
		WITH closed AS (UPDATE waits SET closed = true, until = now() + @grace WHERE id = @id)
		UPDATE listeners SET last_wait = now(), reminder = @reminder
		WHERE participant_id = @participant AND number = @listener AND @listening
		RETURNING set_config('synchronous_commit', 'off', true)`,
		postgres.Args{
			"id": id, "grace": grace, "participant": w.ID, "listener": w.Listener.Number, "reminder": reminder, "listening": w.Listening,
		})
	if end == HungUp && w.servingListener() != 0 && !w.Listener.AISession {
		// If this fails, they are free once the row has lapsed.
		_ = releaseHungUp(ctx, db, w.Participant)
	}
}

func (s *Service) dropClosedWaits(ctx context.Context) error {
	return dropLapsedWaits(ctx, s.db, false)
}

// dropLapsedWaits drops the waits that have closed, and with unrenewed those of a replica that died.
// It announces the listeners that no longer wait, or no longer listen: to their owners and teams, and to their agents' other
// listeners, which may now relieve them.
func dropLapsedWaits(ctx context.Context, db postgres.DB, unrenewed bool) error {
	return postgres.Exec(ctx, db, "drop lapsed waits", `
		WITH lapsed AS (
			DELETE FROM waits WHERE until < now() AND id = ANY (ARRAY(
				SELECT id FROM waits WHERE closed
				UNION ALL SELECT id FROM waits WHERE @unrenewed AND until < now()))
			RETURNING participant_id, listener, account_id, listening
		)
		SELECT notify_account(account_id, 'activity', participant_id), notify_team(participant_id, 'activity', participant_id),
			notify_participant(participant_id, 'message')
		FROM lapsed l
		WHERE NOT EXISTS (
			SELECT FROM waits w WHERE w.participant_id = l.participant_id AND w.listener = l.listener AND w.until >= now()
				AND (w.listening OR NOT l.listening))`,
		postgres.Args{"unrenewed": unrenewed})
}
