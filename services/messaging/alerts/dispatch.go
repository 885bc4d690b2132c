package alerts

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
	"github.com/meshdeck/meshdeck/internal/plumbing/inbox"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// sweepInterval is how late the dispatcher and the queue notice work that nothing announced to them.
	sweepInterval = 10 * time.Second
	// passGap keeps a flood of items, or one that stays locked, from occupying a connection.
	passGap = 20 * time.Millisecond
	// One pass is bounded in items, people and agents.
	passItems, passPeople, passAgents = 2000, 100, 200
)

func (s *Service) runDispatcher(ctx context.Context) {
	announced := fanout.NewInbox()
	defer s.core.Hub.Subscribe(announced, inbox.AlertsTopic)()
	for {
		announced.Take()
		wait, err := s.dispatchIfDue(ctx)
		if err != nil && ctx.Err() == nil {
			s.core.Log.Warn("cannot dispatch alerts", "error", err)
			wait = time.Second
		}
		ready := announced.Ready()
		if wait <= 0 {
			wait, ready = passGap, nil
		}
		select {
		case <-ctx.Done():
			return
		case <-ready:
		case <-time.After(wait):
		}
	}
}

// dispatchIfDue makes one pass and returns zero, or returns how long it is until one is needed.
func (s *Service) dispatchIfDue(ctx context.Context) (time.Duration, error) {
	wait, err := postgres.Value[time.Duration](ctx, s.db, "look for due alerts", `
		SELECT least(
			now() + @sweep, (SELECT min(alert_due) FROM inbox_items), (SELECT min(due_at) FROM pending_alerts),
			(SELECT now() FROM due_notices LIMIT 1)
		) - now()`,
		postgres.Args{"sweep": sweepInterval})
	if err != nil {
		return 0, err
	}
	if wait > 0 {
		return wait, nil
	}
	jobs, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (int, error) { return s.dispatch(ctx, tx) })
	if err != nil {
		return 0, err
	}
	if jobs > 0 {
		s.wakeQueue()
	}
	return 0, nil
}

// lockDispatch keeps every dispatcher out until tx ends. It returns the database's time, which is the one that replicas share.
func lockDispatch(ctx context.Context, tx pgx.Tx) (time.Time, error) {
	return postgres.Value[time.Time](ctx, tx, "lock the dispatcher", `SELECT clock_timestamp() WHERE take_turn('dispatch alerts')`, nil)
}

// dispatch turns what is due into jobs, and counts them.
func (s *Service) dispatch(ctx context.Context, tx pgx.Tx) (int, error) {
	now, err := lockDispatch(ctx, tx)
	if err != nil {
		return 0, err
	}
	if err := takeDueItems(ctx, tx, now); err != nil {
		return 0, err
	}
	people, err := postgres.Values[string](ctx, tx, "find whose alerts are due", `
		SELECT account_id FROM pending_alerts WHERE due_at <= @now GROUP BY 1 ORDER BY min(due_at) LIMIT @limit`,
		postgres.Args{"now": now, "limit": passPeople})
	if err != nil {
		return 0, err
	}
	jobs, err := noticeJobs(ctx, tx)
	if err != nil {
		return 0, err
	}
	for _, account := range people {
		theirs, err := alertJobs(ctx, tx, account, now)
		if err != nil {
			return 0, err
		}
		jobs = append(jobs, theirs...)
	}
	return len(jobs), s.enqueue(ctx, tx, jobs)
}

// takeDueItems moves due items to pending_alerts, unless their person has nowhere to be alerted.
func takeDueItems(ctx context.Context, tx pgx.Tx, now time.Time) error {
	return postgres.Exec(ctx, tx, "take due inbox items", `
		WITH due AS MATERIALIZED (
			SELECT account_id, id FROM inbox_items WHERE alert_due <= @now ORDER BY alert_due LIMIT @limit FOR UPDATE SKIP LOCKED
		), taken AS (
			UPDATE inbox_items item SET alert_due = NULL FROM due WHERE item.account_id = due.account_id AND item.id = due.id
		)
		INSERT INTO pending_alerts (account_id, item_id, due_at)
		SELECT account_id, id, @now FROM due
		WHERE EXISTS (SELECT FROM destinations WHERE account_id = due.account_id AND participant_id IS NULL AND paused = '' OFFSET 0)
		ON CONFLICT (account_id, item_id) DO UPDATE SET due_at = @now`,
		postgres.Args{"now": now, "limit": passItems})
}

// dueItems is a person's due items of one class, the newest first.
type dueItems struct {
	Class class
	IDs   []string
}

// alertJobs holds back those of a person's due items that must wait, and returns one job for each destination with the rest.
func alertJobs(ctx context.Context, tx pgx.Tx, account string, now time.Time) ([]river.InsertManyParams, error) {
	when, err := readSchedule(ctx, tx, account)
	if err != nil {
		return nil, err
	}
	due, err := takePending(ctx, tx, account, now)
	if err != nil {
		return nil, err
	}
	released := map[class][]string{}
	for _, items := range due {
		until := when.heldUntil(items.Class, now)
		if !until.After(now) {
			released[items.Class] = items.IDs
			when.spend(items.Class, now)
			continue
		}
		err := postgres.Exec(ctx, tx, "hold alerts back", `
			INSERT INTO pending_alerts (account_id, item_id, due_at) SELECT @account, unnest(@items::text[]), @until`,
			postgres.Args{"account": account, "items": items.IDs, "until": until})
		if err != nil {
			return nil, err
		}
	}
	if len(released) == 0 {
		return nil, nil
	}
	if err := saveSpending(ctx, tx, account, when); err != nil {
		return nil, err
	}
	return jobsFor(ctx, tx, account, released)
}

// takePending removes a person's due rows, and returns the items of those that are still open.
func takePending(ctx context.Context, tx pgx.Tx, account string, now time.Time) ([]dueItems, error) {
	return postgres.Rows[dueItems](ctx, tx, "take a person's due alerts", `
		WITH taken AS (DELETE FROM pending_alerts WHERE account_id = @account AND due_at <= @now RETURNING item_id)
		SELECT CASE WHEN stranger THEN 'stranger' WHEN urgent THEN 'urgent' ELSE 'ordinary' END AS class,
			array_agg(id ORDER BY at DESC) AS ids
		FROM taken CROSS JOIN LATERAL (SELECT * FROM inbox_items WHERE account_id = @account AND id = taken.item_id OFFSET 0) item
		WHERE state = 'open' GROUP BY 1`,
		postgres.Args{"account": account, "now": now})
}

func saveSpending(ctx context.Context, tx pgx.Tx, account string, when schedule) error {
	return postgres.Exec(ctx, tx, "note when the next alerts may go", `
		INSERT INTO alert_schedules (account_id, next_urgent, next_ordinary, next_stranger, stranger_refill)
		VALUES (@account, @urgent, @ordinary, @stranger, @refill)
		ON CONFLICT (account_id) DO UPDATE SET
			next_urgent = @urgent, next_ordinary = @ordinary, next_stranger = @stranger, stranger_refill = @refill`,
		postgres.Args{
			"account": account, "urgent": when.NextUrgent, "ordinary": when.NextOrdinary,
			"stranger": when.NextStranger, "refill": when.StrangerRefill,
		})
}

func jobsFor(ctx context.Context, tx pgx.Tx, account string, released map[class][]string) ([]river.InsertManyParams, error) {
	destinations, err := postgres.Rows[destination](ctx, tx, "list where a person's alerts go", `
		SELECT id, level FROM destinations WHERE account_id = @account AND participant_id IS NULL AND paused = ''`,
		postgres.Args{"account": account})
	if err != nil {
		return nil, err
	}
	var everything []string
	for _, c := range classes {
		everything = append(everything, released[c]...)
	}
	var jobs []river.InsertManyParams
	for _, to := range destinations {
		items := everything
		if to.Level == wire.AlertUrgent {
			items = released[urgentClass]
		}
		if len(items) > 0 {
			jobs = append(jobs, newJob(to.ID, items[:min(len(items), wire.MaxCounted)]))
		}
	}
	return jobs, nil
}

// noticeJobs returns a job for each agent's webhook that is due one.
func noticeJobs(ctx context.Context, tx pgx.Tx) ([]river.InsertManyParams, error) {
	webhooks, err := postgres.Values[string](ctx, tx, "find the agents that are due a notice", `
		SELECT id FROM due_notices LIMIT @limit`,
		postgres.Args{"limit": passAgents})
	if err != nil {
		return nil, err
	}
	var jobs []river.InsertManyParams
	for _, id := range webhooks {
		jobs = append(jobs, newJob(id, nil))
	}
	return jobs, nil
}
