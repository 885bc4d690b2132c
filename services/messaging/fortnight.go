package messaging

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// fortnight is a participant's messages on each UTC day up to LastDay. It is one row, since a list reads fifty.
type fortnight struct {
	Participant string `json:"participant_id"`
	LastDay     int    `json:"last_day"`
	Messages    []int  `json:"messages"`
}

func dayNumber(t time.Time) int { return int(t.Unix() / int64(day.Seconds())) }

// add counts n messages on a day, moving on to it if it is later.
func (f *fortnight) add(day, n int) {
	if gap := min(day-f.LastDay, wire.ActivityDays); gap > 0 {
		clear(f.Messages[copy(f.Messages, f.Messages[gap:]):])
		f.LastDay = day
	}
	if i := wire.ActivityDays - 1 - (f.LastDay - day); i >= 0 {
		f.Messages[i] += n
	}
}

// upToToday returns its messages per day, the last being today's.
func (f *fortnight) upToToday() []int {
	f.add(dayNumber(time.Now()), 0)
	return f.Messages
}

const fortnightsSQL = `SELECT participant_id, last_day, messages FROM fortnights WHERE participant_id = ANY ($1)`

func (f *fortnight) targets() []any { return []any{&f.Participant, &f.LastDay, &f.Messages} }

func fortnightsOf(ctx context.Context, db postgres.DB, ids []string) (map[string]*fortnight, error) {
	rows, err := postgres.Collect(ctx, db, (*fortnight).targets, fortnightsSQL, ids)
	all := make(map[string]*fortnight, len(ids))
	for i := range rows {
		all[rows[i].Participant] = &rows[i]
	}
	for _, id := range ids {
		if all[id] == nil {
			all[id] = &fortnight{Participant: id, Messages: make([]int, wire.ActivityDays)}
		}
	}
	return all, err
}

// countDays adds a batch to its senders' and takers' fortnights. Digests take turns, so nothing else writes them.
func countDays(ctx context.Context, tx pgx.Tx, batch []digested) error {
	var ids []string
	for _, m := range batch {
		ids = append(ids, m.sender, m.taker)
	}
	all, err := fortnightsOf(ctx, tx, ids)
	if err != nil {
		return err
	}
	for _, m := range batch {
		all[m.sender].add(dayNumber(m.at), 1)
		all[m.taker].add(dayNumber(m.at), 1)
	}
	delete(all, "")
	_, err = tx.Exec(ctx, `
		INSERT INTO fortnights SELECT * FROM json_populate_recordset(NULL::fortnights, $1)
		ON CONFLICT (participant_id) DO UPDATE SET last_day = excluded.last_day, messages = excluded.messages`, slices.Collect(maps.Values(all)))
	return err
}
