package messaging

import (
	"context"

	"github.com/jackc/pgx/v5"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// detail is what records have besides a profile and counts.
type detail struct{ keys, activity bool }

// records returns participants in the order asked for.
func records(ctx context.Context, db postgres.DB, ids []string, with detail) ([]wire.Record, error) {
	reads := &pgx.Batch{}
	all := queueRecords(reads, ids, with)
	return all, db.SendBatch(ctx, reads).Close()
}

// queueRecords returns records that the batch fills.
func queueRecords(reads *pgx.Batch, ids []string, with detail) []wire.Record {
	all, places := make([]wire.Record, len(ids)), make(map[string]*wire.Record, len(ids))
	for i, id := range ids {
		places[id] = &all[i]
	}
	postgres.OldQueue(reads, func(r *wire.Record) []any {
		return append(participantTargets(&r.Participant), &r.Name, &r.Team, &r.Host, &r.HostSession, &r.CreatedAt, &r.LastRead, &r.LastSend)
	}, func(r wire.Record) {
		if r.ServedBy = []wire.Listener{}; with.activity {
			r.Activity = make([]int, wire.ActivityDays)
		}
		*places[r.ID] = r
	}, `
		SELECT `+participantColumns+`, name, CASE WHEN team_id IS NULL THEN '' ELSE (SELECT mark FROM channels WHERE id = p.team_id) END,
			host, host_session, created_at, last_read, last_send
		FROM participants p WHERE id = ANY ($1)`, ids)
	columns, targets := `kind`, func(l *wire.Listener) []any { return []any{&l.Kind} }
	if with.keys {
		columns, targets = listenerColumns, listenerTargets
	}
	postgres.OldQueue(reads, func(k *wire.Key) []any { return append(targets(&k.Listener), &k.Participant) }, func(k wire.Key) {
		r := places[k.Participant]
		if r.Listeners++; with.keys {
			r.ServedBy = append(r.ServedBy, k.Listener)
		}
		if k.Kind == wire.SessionListener {
			r.SessionListeners++
		}
	}, `SELECT `+columns+`, participant_id FROM listeners l WHERE participant_id = ANY ($1) AND ended_at IS NULL ORDER BY participant_id, number`, ids)
	if with.activity {
		postgres.OldQueue(reads, (*fortnight).targets, func(f fortnight) { places[f.Participant].Activity = f.upToToday() }, fortnightsSQL, ids)
	}
	return all
}

func record(ctx context.Context, db postgres.DB, id string) (wire.Record, error) {
	all, err := records(ctx, db, []string{id}, detail{keys: true})
	return all[0], err
}

// withoutKeys is a record for someone who serves the participant but is not its owner.
func withoutKeys(r wire.Record) wire.Record {
	return wire.Record{Participant: r.Participant, Name: r.Name, CreatedAt: r.CreatedAt, ServedBy: []wire.Listener{}}
}
