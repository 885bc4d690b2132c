package space

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

const (
	// KeepInterval is how often Keep is to be called.
	KeepInterval = 2 * time.Second
	countRows    = 5000
	// warnPercent of an allowance brings the first warning.
	warnPercent = 80
	// vacuumBytes must have been deleted before it is worth making them reusable at once.
	vacuumBytes = 1 << 20
)

// diskLevel is how near the disk is to its reserve.
type diskLevel int

const (
	diskFine diskLevel = iota
	diskLow
	diskFull
)

var diskWarnings = map[diskLevel]string{
	diskLow: "The server's disk is nearly full. Free some of it, or delete messages, before new ones are refused.",
	diskFull: "The server's disk is full, so new messages and agents' work in projects are refused. " +
		"Reading, deleting and backups go on.",
}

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

// watchDisk also has the database reuse what was deleted, once the disk needs that.
func (m *Meter) watchDisk(ctx context.Context) (diskLevel, error) {
	if m.disk == nil {
		return diskFine, nil
	}
	// The margin keeps a disk that hovers at the line from alerting again and again.
	isLow := func(usage disk.Usage) bool {
		if m.keeping.level == diskFine {
			return usage.Free < 2*usage.Reserve
		}
		return usage.Free < 2*usage.Reserve+usage.Reserve/10
	}
	bare, err := disk.Measure(m.disk.Path)
	if err != nil {
		return diskFine, err
	}
	if !isLow(bare) {
		return diskFine, nil
	}
	if err := m.reclaim(ctx); err != nil {
		return diskFine, err
	}
	usage, err := m.disk.Usage()
	switch {
	case err != nil:
		return diskFine, err
	case !isLow(usage):
		return diskFine, nil
	case usage.Free < usage.Reserve:
		return diskFull, nil
	}
	return diskLow, nil
}

// reclaim does not wait for autovacuum, which would leave new messages refused for minutes after a deletion.
func (m *Meter) reclaim(ctx context.Context) error {
	deleted, err := postgres.Value[int64](ctx, m.db, "measure what was deleted", `
		SELECT greatest(0, (SELECT bytes FROM space_peak) - coalesce(sum(own + guests), 0))::bigint FROM account_space`, nil)
	if err != nil {
		return err
	}
	if deleted > m.keeping.reusable && deleted < m.keeping.reusable+vacuumBytes {
		return nil
	}
	if deleted > m.keeping.reusable {
		if err := postgres.Exec(ctx, m.db, "make deleted space reusable", `VACUUM messages, search_texts, search_blocks`, nil); err != nil {
			return err
		}
	}
	m.keeping.reusable = deleted
	m.disk.SetReusable(deleted)
	return nil
}

// warn raises an item when its warning is new or has changed, and settles one whose reason has gone.
func (m *Meter) warn(ctx context.Context, level diskLevel) error {
	own, guests := api.Size(m.quota), api.Size(m.quota/guestsPart)
	return postgres.Exec(ctx, m.db, "warn of space", `
		WITH wanted AS (
			SELECT account_id, 'account' AS subject, own >= @quota::bigint AS urgent,
				CASE WHEN own >= @quota THEN @own_full ELSE @own_low END AS text
			FROM account_space WHERE @quota > 0 AND own * 100 >= @quota * @percent
			UNION ALL
			SELECT account_id, 'guests', false, CASE WHEN guests >= @guests::bigint THEN @guests_full ELSE @guests_low END
			FROM account_space WHERE @guests > 0 AND guests * 100 >= @guests * @percent
			UNION ALL
			SELECT id, 'disk', @disk_full, @disk FROM accounts WHERE @disk <> '' AND handle IS NOT NULL
		), gone AS (
			DELETE FROM space_warnings WHERE (account_id, subject) NOT IN (SELECT account_id, subject FROM wanted) RETURNING *
		), settled AS (
			DELETE FROM inbox_items i USING gone WHERE i.account_id = gone.account_id AND i.id = 'space-' || gone.subject
		), changed AS (
			INSERT INTO space_warnings AS w SELECT account_id, subject, text FROM wanted
			ON CONFLICT (account_id, subject) DO UPDATE SET text = excluded.text WHERE w.text <> excluded.text
			RETURNING account_id, subject
		)
		SELECT inbox_raise(account_id, 'space', subject, 'space', urgent, false) FROM changed JOIN wanted USING (account_id, subject)`,
		postgres.Args{
			"quota": m.quota, "guests": m.quota / guestsPart, "percent": warnPercent,
			"own_low":     fmt.Sprintf("Your messages take over %d%% of your %s. Past that, new ones are refused.", warnPercent, own),
			"own_full":    fmt.Sprintf("Your messages take all of your %s, so your agents cannot send. Delete some to go on.", own),
			"guests_low":  fmt.Sprintf("Guests' messages to your agents take over %d%% of their %s.", warnPercent, guests),
			"guests_full": fmt.Sprintf("Guests' messages take all of their %s, so guests cannot write to your agents.", guests),
			"disk":        diskWarnings[level], "disk_full": level == diskFull,
		})
}
