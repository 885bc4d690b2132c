package demo

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const day = 24 * time.Hour

// timeline stretches the seconds that seeding takes over weeks, keeping their order, since no API sets a time.
type timeline struct{ actual, shown []time.Time }

// at says that what is done next happened so long ago. It is spread evenly until the next such moment.
func (t *timeline) at(ago time.Duration) {
	now := time.Now()
	t.actual, t.shown = append(t.actual, now), append(t.shown, now.Add(-ago))
}

// move rewrites each table.column, and the audit log. What was done after the last moment stays in the present.
func (t *timeline) move(columns ...string) *pgx.Batch {
	batch := &pgx.Batch{}
	for _, target := range append(columns, "audit_log.at") {
		table, column, _ := strings.Cut(target, ".")
		own := "true"
		if table == "audit_log" {
			own = "service = this_service()"
		}
		batch.Queue(fmt.Sprintf(`
			UPDATE %s SET %s = s.shown[s.i] + (s.shown[s.i + 1] - s.shown[s.i]) * (extract(epoch FROM %[2]s - s.actual[s.i]) / extract(epoch FROM s.actual[s.i + 1] - s.actual[s.i]))
			FROM (SELECT $1::timestamptz[] actual, $2::timestamptz[] shown, generate_series(1, cardinality($1) - 1) i) s
			WHERE %[2]s >= s.actual[s.i] AND %[2]s < s.actual[s.i + 1] AND %[3]s`, table, column, own), t.actual, t.shown)
	}
	// An audit entry's id starts with its time, and orders the log.
	batch.Queue(`UPDATE audit_log SET id = lpad(to_hex((extract(epoch FROM at) * 1e6)::bigint), 14, '0') || right(id, 6)`)
	return batch
}

func (w *World) age(ctx context.Context, db *server.Database) error {
	talk := w.talk.move("messages.at", "channels.last_at", "readers.last_at", "participants.last_read", "participants.last_send", "listeners.last_call",
		"listeners.ended_at", "cases.opened_at", "cases.changed_at", "reports.at", "case_notes.at", "decisions.at", "removals.at")
	talk.Queue(`UPDATE participants SET created_at = created_at - $1::interval * CASE kind WHEN 'session' THEN 1.2 ELSE 8 END`, history)
	talk.Queue(`UPDATE listeners l SET created_at = p.created_at + (l.number - 1) * $1::interval * 5, last_call = greatest(last_call, CASE number WHEN 1 THEN last_send END)
		FROM participants p WHERE p.id = l.participant_id`, history)
	talk.Queue(`UPDATE listeners SET created_at = now() - $1::interval * 7, last_call = now() - $1::interval * 5 WHERE label = ANY ($2)`, history, unusedKeys)
	// What was derived from the old times is derived again.
	talk.Queue(`TRUNCATE undigested, search_blocks, search_texts, activity, fortnights`)
	talk.Queue(`INSERT INTO undigested (channel_id, seq) SELECT channel_id, seq FROM messages ORDER BY at`)
	if err := postgres.Retry(func() error { return db.Messaging.SendBatch(ctx, talk).Close() }); err != nil {
		return err
	}
	return db.Projects.SendBatch(ctx, w.work.move("briefs.saved_at", "sprints.started_at", "tickets.created_at", "tickets.updated_at", "tickets.closed_at",
		"ledger.created_at", "handoffs.created_at")).Close()
}
