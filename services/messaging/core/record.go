package core

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// RecordDetail is what records have besides a profile and counts.
type RecordDetail struct{ Keys, Activity bool }

// QueuedRecords is participants' records, to be read with a batch.
type QueuedRecords struct {
	ids       []string
	with      RecordDetail
	details   []wire.Record
	listeners []wire.Key
	counts    []dailyCounts
}

// QueueRecords adds the queries for some records to a batch.
func QueueRecords(batch *pgx.Batch, ids []string, with RecordDetail) *QueuedRecords {
	q := &QueuedRecords{ids: ids, with: with, details: make([]wire.Record, 0, len(ids))}
	if len(ids) == 0 {
		return q
	}
	args := postgres.Args{"ids": ids}
	postgres.Queue(batch, &q.details, "read participants", `
		SELECT r.*,
			id = ANY (ARRAY(
				SELECT participant_id FROM (SELECT * FROM loop_sides WHERE participant_id = ANY (@ids) OFFSET 0) sides WHERE paused
			)) AS loop_paused,
			CASE WHEN state = '' THEN '' ELSE coalesce((
				SELECT min(id) FROM (SELECT id, pending FROM approvals WHERE session_id = r.id AND open OFFSET 0) open WHERE pending
			), '') END AS approval
		FROM participant_records r WHERE id = ANY (@ids)`, args)
	if with.Keys {
		postgres.Queue(batch, &q.listeners, "read listeners", `
			SELECT participant_id AS participant, id, kind, label, created_at, last_call, last_wait, waiting FROM listener_details
			WHERE participant_id = ANY (@ids) AND ended_at IS NULL ORDER BY participant_id, number`, args)
	} else {
		postgres.Queue(batch, &q.listeners, "count listeners", `
			SELECT participant_id AS participant, kind FROM listeners WHERE participant_id = ANY (@ids) AND ended_at IS NULL`, args)
	}
	if with.Activity {
		postgres.Queue(batch, &q.counts, "read daily counts", dailyCountsSQL, args)
	}
	return q
}

// Records returns them in the order asked for, once the batch has been sent.
func (q *QueuedRecords) Records() []wire.Record {
	records := make([]wire.Record, len(q.ids))
	byID := make(map[string]*wire.Record, len(q.ids))
	for i, id := range q.ids {
		byID[id] = &records[i]
	}
	for _, record := range q.details {
		record.ServedBy = []wire.Listener{}
		record.Wakeable = record.Wakeable && record.Presence != wire.Stopped && !record.WakesSpent
		if q.with.Activity {
			record.Activity = make([]int, wire.ActivityDays)
		}
		*byID[record.ID] = record
	}
	for _, key := range q.listeners {
		record := byID[key.Participant]
		record.Listeners++
		if key.Kind == wire.SessionListener {
			record.SessionListeners++
		}
		if q.with.Keys {
			record.ServedBy = append(record.ServedBy, key.Listener)
		}
	}
	today := dayNumber(time.Now())
	for _, counts := range q.counts {
		counts.moveTo(today)
		byID[counts.ParticipantID].Activity = counts.Messages
	}
	return records
}

// ReadRecords returns participants with their keys, in the order asked for.
func ReadRecords(ctx context.Context, db postgres.DB, ids []string) ([]wire.Record, error) {
	batch := &pgx.Batch{}
	queued := QueueRecords(batch, ids, RecordDetail{Keys: true})
	if err := postgres.Send(ctx, db, "read records", batch); err != nil {
		return nil, err
	}
	return queued.Records(), nil
}

// ReadRecord is ReadRecords for one.
func ReadRecord(ctx context.Context, db postgres.DB, id string) (wire.Record, error) {
	records, err := ReadRecords(ctx, db, []string{id})
	if err != nil {
		return wire.Record{}, err
	}
	return records[0], nil
}

// WithoutKeys is a record for someone who serves the participant but is not its owner.
func WithoutKeys(r wire.Record) wire.Record {
	return wire.Record{Participant: r.Participant, Name: r.Name, CreatedAt: r.CreatedAt, ServedBy: []wire.Listener{}}
}
