package messaging

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// orderTimes are the time of each order but the one by name. The latest comes first. Those who are connected count as a thousand years later.
var orderTimes = map[wire.Order]string{
	wire.ByActivity: `CASE WHEN ` + connectedInAccountSQL + ` THEN ` + lastSeenSQL + ` + interval '8760000 hours' ELSE ` + lastSeenSQL + ` END`,
	wire.ByLastRead: `coalesce(p.last_read, 'epoch')`,
	wire.ByLastSend: `coalesce(p.last_send, 'epoch')`,
	wire.ByNewest:   `p.created_at`,
}

const (
	lastSeenSQL = `greatest(p.last_read, p.last_send, p.created_at)`

	connectedInAccountSQL = `p.id IN (SELECT participant_id FROM waits WHERE account_id = $1)`

	unattendedSQL = `p.id IN (
		SELECT n.participant_id FROM news n JOIN members m USING (channel_id, participant_id) WHERE n.account_id = $1 AND m.acked_seq < n.seq
	) AND p.kind = 'standing' AND NOT p.stopped AND NOT ` + connectedInAccountSQL + ` AND coalesce(p.last_read < now() - interval '5 minutes', true)`
)

var presenceFilters = map[wire.Presence]string{
	"":              `true`,
	wire.Connected:  connectedInAccountSQL + ` AND NOT p.stopped`,
	wire.Away:       `NOT p.stopped AND NOT ` + connectedInAccountSQL,
	wire.Stopped:    `p.stopped`,
	wire.Unattended: unattendedSQL,
}

func (s *Service) participants(ctx context.Context, c caller, in wire.ParticipantsRequest) (out wire.ParticipantList, err error) {
	if !in.Brief {
		out.Account, err = s.account(ctx, c)
	}
	// A page, or one participant, is no place for the channels.
	if out.Channels = []wire.Channel{}; err == nil && in.Limit == 0 && in.Participant == "" {
		out.Channels, err = postgres.Collect(ctx, s.db, channelTargets, `
			SELECT `+channelColumns+` FROM readers r JOIN channels c ON c.id = r.channel_id
			WHERE r.account_id = $1 AND r.kind = 'private' AND r.until_seq IS NULL ORDER BY c.mark`, c.Account)
	}
	if err != nil {
		return out, err
	}
	var ids []string
	if in.Participant == "" {
		ids, out.Paged, err = s.listParticipants(ctx, c, in)
	} else {
		var p party
		p, err = s.own(ctx, c, "participant", in.Participant)
		ids, out.Total = []string{p.id}, 1
	}
	if err != nil {
		return out, err
	}
	reads := &pgx.Batch{}
	out.Participants = queueRecords(reads, ids, detail{keys: !in.Brief, activity: in.Activity})
	if in.Brief {
		postgres.OldQueue(reads, accountTargets, func(a wire.Account) { out.Account = a },
			`SELECT `+accountColumns+` FROM accounts WHERE id = $1`, c.Account)
	}
	err = s.db.SendBatch(ctx, reads).Close()
	return out, err
}

// listParticipants returns the ids on one page.
func (s *Service) listParticipants(ctx context.Context, c caller, in wire.ParticipantsRequest) (ids []string, paged api.Paged, err error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	err = cmp.Or(err,
		check.OneOf("kind", &in.Kind, "", wire.Standing, wire.Session),
		check.OneOf("order", &in.Order, wire.ByName, wire.ByActivity, wire.ByLastRead, wire.ByLastSend, wire.ByNewest),
		check.OneOf("presence", &in.Presence, "", wire.Connected, wire.Away, wire.Stopped, wire.Unattended),
		check.Line("query", &in.Query, fold.MaxQuery))
	if err != nil {
		return nil, paged, err
	}
	if in.Paging == (api.Paging{}) {
		page.Limit = math.MaxInt32
	}
	matching := ` FROM participants p WHERE account_id = $1 AND ended_at IS NULL AND kind <> 'human' AND $2 IN ('', kind)
		AND (cardinality($3::text[]) = 0 OR ` + fold.HoldsSQL(`lower(path) || ' ' || folded`, "$3") + `) AND ` + presenceFilters[in.Presence]
	filter := []any{c.Account, in.Kind, fold.Patterns(check.Bare(in.Query))}
	count := `SELECT count(*)` + matching
	if in.Query == "" && in.Presence == "" {
		count = `SELECT coalesce(sum(agents * ($2 <> 'session')::int + sessions * ($2 <> 'standing')::int), 0) FROM accounts WHERE id = $1 AND $3::text[] = '{}'`
	}
	// No two live participants share a handle, so by name it is the whole position.
	list := `SELECT id, $4::timestamptz, lower(handle)` + matching + ` AND lower(handle) > $5 ORDER BY 3 LIMIT $6`
	if at, byTime := orderTimes[in.Order]; byTime {
		list = `SELECT id, at, id FROM (SELECT ` + at + ` AS at, id` + matching + `) p WHERE (at, id) < ($4, $5) ORDER BY at DESC, id DESC LIMIT $6`
	}
	type row struct {
		id    string
		place postgres.Position[time.Time]
	}
	rows, err := postgres.Collect(ctx, s.db, func(r *row) []any { return []any{&r.id, &r.place.Key, &r.place.ID} },
		list, append(filter, page.After.Key, page.After.ID, page.Fetch())...)
	if err == nil {
		paged.Total, err = page.OldTotal(ctx, s.db, len(rows), count, filter...)
	}
	rows, paged.NextCursor = postgres.Cut(page, rows, func(r row) (time.Time, string) { return r.place.Key, r.place.ID })
	for _, r := range rows {
		ids = append(ids, r.id)
	}
	return ids, paged, err
}
