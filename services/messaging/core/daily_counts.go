package core

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/search"
)

// dailyCounts is a participant's messages on each of the wire.ActivityDays UTC days up to LastDay.
// It is one row, since a list reads fifty.
type dailyCounts struct {
	ParticipantID string `json:"participant_id"`
	LastDay       int    `json:"last_day"`
	Messages      []int  `json:"messages"`
	// SaidIn and SaidSeq are where its own newest message is.
	SaidIn  string `json:"said_in"`
	SaidSeq int64  `json:"said_seq"`
}

const dailyCountsSQL = `SELECT * FROM daily_counts WHERE participant_id = ANY (@ids)`

func dayNumber(t time.Time) int {
	const secondsInDay = 24 * 60 * 60
	return int(t.Unix() / secondsInDay)
}

// moveTo makes a later day the last, dropping the days that this pushes out.
func (d *dailyCounts) moveTo(day int) {
	gap := min(day-d.LastDay, wire.ActivityDays)
	if gap <= 0 {
		return
	}
	kept := copy(d.Messages, d.Messages[gap:])
	clear(d.Messages[kept:])
	d.LastDay = day
}

func (d *dailyCounts) countMessage(day int) {
	d.moveTo(day)
	if i := wire.ActivityDays - 1 - (d.LastDay - day); i >= 0 {
		d.Messages[i]++
	}
}

// addDailyCounts counts a batch for its senders and recipients. Batches take turns, so nothing else writes these rows.
func addDailyCounts(ctx context.Context, tx pgx.Tx, batch []queuedMessage) error {
	days, said := map[string][]int{}, map[string]search.Location{}
	for _, m := range batch {
		if m.Kind != wire.System {
			said[m.Sender] = m.Location
		}
		days[m.Sender] = append(days[m.Sender], dayNumber(m.At))
		if m.Recipient != "" {
			days[m.Recipient] = append(days[m.Recipient], dayNumber(m.At))
		}
	}
	stored, err := postgres.Rows[dailyCounts](ctx, tx, "read daily counts", dailyCountsSQL,
		postgres.Args{"ids": slices.Collect(maps.Keys(days))})
	if err != nil {
		return err
	}
	byParticipant := make(map[string]dailyCounts, len(days))
	for _, counts := range stored {
		byParticipant[counts.ParticipantID] = counts
	}
	var updated []dailyCounts
	for id, messageDays := range days {
		counts, ok := byParticipant[id]
		if !ok {
			counts = dailyCounts{ParticipantID: id, Messages: make([]int, wire.ActivityDays)}
		}
		for _, day := range messageDays {
			counts.countMessage(day)
		}
		if newest, spoke := said[id]; spoke {
			counts.SaidIn, counts.SaidSeq = newest.Channel, newest.Seq
		}
		updated = append(updated, counts)
	}
	return postgres.Exec(ctx, tx, "save daily counts", `
		INSERT INTO daily_counts SELECT * FROM json_populate_recordset(NULL::daily_counts, @rows)
		ON CONFLICT (participant_id) DO UPDATE
		SET last_day = excluded.last_day, messages = excluded.messages, said_in = excluded.said_in, said_seq = excluded.said_seq`,
		postgres.Args{"rows": updated})
}
