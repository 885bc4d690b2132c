package space

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// KeepInterval is how often Keep is to be called.
	KeepInterval = 2 * time.Second
	countRows    = 5000
)

// keeping is what one call of Keep leaves for the next.
type keeping struct {
	mu sync.Mutex
	// warned says that the warnings have been brought up to date since the server started.
	warned bool
	level  diskLevel
	// reusable is how many deleted bytes a vacuum has passed over.
	reusable int64
}

// Keep adds up the changes, and warns in their inboxes those whose space is running out. Replicas may run it at once.
func (m *Meter) Keep(ctx context.Context) error {
	m.keeping.mu.Lock()
	defer m.keeping.mu.Unlock()
	moved, err := m.countChanges(ctx)
	if err != nil {
		return err
	}
	level, err := m.watchDisk(ctx)
	if err != nil {
		return err
	}
	if m.keeping.warned && !moved && level == m.keeping.level {
		return nil
	}
	m.keeping.level, m.keeping.warned = level, false
	if err := m.warn(ctx, level); err != nil {
		return err
	}
	m.keeping.warned = true
	return nil
}

// countChanges moves the changes that were made before it into the totals, and reports whether there were any.
func (m *Meter) countChanges(ctx context.Context) (bool, error) {
	newest, err := postgres.Value[int64](ctx, m.db, "look for changes of space", `SELECT coalesce(max(id), 0) FROM space_changes`, nil)
	if err != nil {
		return false, err
	}
	for counted := countRows; newest > 0 && counted == countRows; {
		counted, err = postgres.InTx(ctx, m.db, func(tx pgx.Tx) (int, error) { return countBatch(ctx, tx, newest) })
		if err != nil {
			return false, err
		}
	}
	return newest > 0, nil
}

func countBatch(ctx context.Context, tx pgx.Tx, through int64) (int, error) {
	// A batch that is lost in a crash is simply done again.
	err := postgres.Exec(ctx, tx, "wait to count space", `SELECT take_turn('space'), set_config('synchronous_commit', 'off', true)`, nil)
	if err != nil {
		return 0, err
	}
	counted, err := postgres.Value[int](ctx, tx, "count changes of space", `
		WITH taken AS (
			DELETE FROM space_changes WHERE id = ANY (ARRAY(SELECT id FROM space_changes WHERE id <= @through ORDER BY id LIMIT @rows))
			RETURNING *
		), by_sender AS (
			INSERT INTO space_used AS u (account_id, sender_id, channel_id, guest, messages, bytes)
			SELECT (array_agg(account_id ORDER BY id))[1], sender_id, channel_id, bool_or(guest), sum(messages), sum(bytes)
			FROM taken GROUP BY sender_id, channel_id
			ON CONFLICT (sender_id, channel_id) DO UPDATE SET messages = u.messages + excluded.messages, bytes = u.bytes + excluded.bytes
		), by_account AS (
			INSERT INTO account_space AS a (account_id, own, guests)
			SELECT account_id, sum(bytes * (NOT guest)::int), sum(bytes * guest::int) FROM taken GROUP BY 1
			ON CONFLICT (account_id) DO UPDATE SET own = a.own + excluded.own, guests = a.guests + excluded.guests
			RETURNING notify_account(account_id, 'space', '')
		)
		SELECT count(*) FROM taken`,
		postgres.Args{"through": through, "rows": countRows})
	if err != nil {
		return 0, err
	}
	return counted, postgres.Exec(ctx, tx, "note the most space ever used", `
		INSERT INTO space_peak AS peak (bytes) SELECT coalesce(sum(own + guests), 0) FROM account_space
		ON CONFLICT (only_row) DO UPDATE SET bytes = excluded.bytes WHERE excluded.bytes > peak.bytes`, nil)
}
