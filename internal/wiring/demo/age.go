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

// stretchColumn is formatted with a table's name and a column's. Each time keeps its place between the two moments around it.
const stretchColumn = `
	UPDATE %[1]s SET %[2]s = shown_from + (shown_to - shown_from)
		* (extract(epoch FROM %[2]s - actual_from) / extract(epoch FROM actual_to - actual_from))
	FROM unnest(@actual_from::timestamptz[], @actual_to::timestamptz[], @shown_from::timestamptz[], @shown_to::timestamptz[])
		AS span (actual_from, actual_to, shown_from, shown_to)
	WHERE %[2]s >= actual_from AND %[2]s < actual_to`

// stretch rewrites each table.column, and the service's audit log. What was done after the last moment keeps its time.
func (t *timeline) stretch(columns ...string) *pgx.Batch {
	last := len(t.actual) - 1
	spans := postgres.Args{"actual_from": t.actual[:last], "actual_to": t.actual[1:], "shown_from": t.shown[:last], "shown_to": t.shown[1:]}
	batch := &pgx.Batch{}
	for _, target := range columns {
		table, column, _ := strings.Cut(target, ".")
		batch.Queue(fmt.Sprintf(stretchColumn, table, column), spans)
	}
	batch.Queue(`
		UPDATE audit_log SET at = shown_from + (shown_to - shown_from)
			* (extract(epoch FROM at - actual_from) / extract(epoch FROM actual_to - actual_from))
		FROM unnest(@actual_from::timestamptz[], @actual_to::timestamptz[], @shown_from::timestamptz[], @shown_to::timestamptz[])
			AS span (actual_from, actual_to, shown_from, shown_to)
		WHERE at >= actual_from AND at < actual_to AND service = this_service()`, spans)
	// An audit entry's id starts with its time, and orders the log.
	batch.Queue(`UPDATE audit_log SET id = lpad(to_hex((extract(epoch FROM at) * 1e6)::bigint), 14, '0') || right(id, 6)`)
	return batch
}

func (w *World) ageMessaging(ctx context.Context, db *server.Database) error {
	batch := w.messagingTimes.stretch(
		"messages.at", "channels.last_at", "readers.last_at", "participants.last_read", "participants.last_send",
		"listeners.last_call", "listeners.ended_at", "inbox_items.at",
		"cases.opened_at", "cases.changed_at", "reports.at", "case_notes.at", "decisions.at", "removals.at")
	batch.Queue(`
		UPDATE participants SET created_at = created_at - @history::interval * CASE kind WHEN 'session' THEN 1.2 ELSE 8 END`,
		postgres.Args{"history": history})
	batch.Queue(`
		UPDATE listeners l SET
			created_at = p.created_at + (l.number - 1) * @history::interval * 5,
			last_call = greatest(last_call, CASE number WHEN 1 THEN last_send END)
		FROM participants p WHERE p.id = l.participant_id`,
		postgres.Args{"history": history})
	batch.Queue(`
		UPDATE listeners SET created_at = now() - @history::interval * 7, last_call = now() - @history::interval * 5
		WHERE label = ANY (@labels)`,
		postgres.Args{"history": history, "labels": unusedKeys})
	// Each day's sends move with their messages.
	batch.Queue(`
		WITH sent AS (
			SELECT sender_id, (at AT TIME ZONE 'UTC')::date - date '1970-01-01' AS day, count(*) AS messages
			FROM messages WHERE kind = 'message' AND NOT by_owner GROUP BY 1, 2
		), earlier AS (
			INSERT INTO daily_usage SELECT sender_id, day, messages, 0 FROM sent JOIN participants p ON p.id = sender_id
			WHERE day < p.usage_day ON CONFLICT DO NOTHING
		)
		UPDATE participants p SET day_messages = coalesce((SELECT messages FROM sent WHERE sender_id = p.id AND day = p.usage_day), 0)`)
	// These are raised a moment after their messages are sent.
	batch.Queue(`
		UPDATE inbox_items item SET at = c.last_at
		FROM channels c WHERE item.kind IN ('message', 'mention') AND c.id = item.subject`)
	return postgres.Retry(func() error { return postgres.Send(ctx, db.Messaging, "age the messages", batch) })
}

func (w *World) ageProjects(ctx context.Context, db *server.Database) error {
	batch := w.projectTimes.stretch(
		"briefs.saved_at", "sprints.started_at", "tickets.created_at", "tickets.updated_at", "tickets.closed_at",
		"ledger.created_at", "handoffs.created_at", "inbox_items.at")
	return postgres.Send(ctx, db.Projects, "age the projects", batch)
}
