package messaging

import (
	"cmp"
	"context"
	"math"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/fold"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// orderKeys are the sort key of each order, as text that sorts upwards.
var orderKeys = map[wire.Order]string{
	wire.ByName:     `lower(p.handle)`,
	wire.ByActivity: `((NOT ` + connectedInAccountSQL + `)::int::text || ` + latestFirstSQL("greatest(p.last_read, p.last_send, p.created_at)") + `)`,
	wire.ByLastRead: latestFirstSQL("p.last_read"),
	wire.ByLastSend: latestFirstSQL("p.last_send"),
	wire.ByNewest:   latestFirstSQL("p.created_at"),
}

func latestFirstSQL(time string) string {
	return `(99999999999999 - coalesce(date_part('epoch', ` + time + `) * 1000, 0)::bigint)::text COLLATE "C"`
}

const (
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
	if out.Account, err = s.account(ctx, c); err != nil {
		return out, err
	}
	// A page, or one participant, is no place for the channels.
	if out.Channels = []wire.Channel{}; in.Limit == 0 && in.Participant == "" {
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
	if out.Participants, err = records(ctx, s.db, ids); err == nil && in.Activity {
		err = s.addActivity(ctx, ids, out.Participants)
	}
	return out, err
}

// listParticipants returns the ids on one page.
func (s *Service) listParticipants(ctx context.Context, c caller, in wire.ParticipantsRequest) (ids []string, paged api.Paged, err error) {
	page, err := postgres.NewPage(in.Paging, "")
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
		AND (cardinality($3::text[]) = 0 OR lower(path) || ' ' || folded LIKE ALL ($3)) AND ` + presenceFilters[in.Presence]
	filter := []any{c.Account, in.Kind, fold.Patterns(check.Bare(in.Query))}
	count := `SELECT count(*)` + matching
	if in.Query == "" && in.Presence == "" {
		count = `SELECT agents * ($2 <> 'session')::int + sessions * ($2 <> 'standing')::int FROM accounts WHERE id = $1 AND $3::text[] = '{}'`
	}
	if err := s.db.QueryRow(ctx, count, filter...).Scan(&paged.Total); err != nil {
		return nil, paged, err
	}
	type position = postgres.Position[string]
	key := orderKeys[in.Order]
	rows, err := postgres.Collect(ctx, s.db, func(p *position) []any { return []any{&p.Key, &p.ID} },
		`SELECT `+key+`, id`+matching+` AND (`+key+`, id) > ($4, $5) ORDER BY 1, 2 LIMIT $6`,
		append(filter, page.After.Key, page.After.ID, page.Fetch())...)
	rows, paged.NextCursor = postgres.Cut(page, rows, func(p position) (string, string) { return p.Key, p.ID })
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids, paged, err
}

// records returns participants with their listeners, in the order asked for.
func records(ctx context.Context, db postgres.DB, ids []string) ([]wire.Record, error) {
	all, err := postgres.Collect(ctx, db, func(r *wire.Record) []any {
		return append(participantTargets(&r.Participant), &r.Name, &r.Team, &r.Host, &r.HostSession, &r.CreatedAt, &r.LastRead, &r.LastSend)
	}, `
		SELECT `+participantColumns+`, name, coalesce((SELECT mark FROM channels WHERE id = p.team_id), ''), host, host_session, created_at, last_read, last_send
		FROM unnest($1::text[]) WITH ORDINALITY AS asked (id, place) JOIN participants p USING (id) ORDER BY place`, ids)
	if err != nil {
		return nil, err
	}
	listeners, err := postgres.Collect(ctx, db, func(k *wire.Key) []any { return append(listenerTargets(&k.Listener), &k.Participant) }, `
		SELECT `+listenerColumns+`, participant_id FROM listeners l
		WHERE participant_id = ANY ($1) AND ended_at IS NULL ORDER BY number`, ids)
	byID := make(map[string]*wire.Record, len(all))
	for i := range all {
		all[i].ServedBy = []wire.Listener{}
		byID[all[i].ID] = &all[i]
	}
	for _, l := range listeners {
		r := byID[l.Participant]
		r.ServedBy = append(r.ServedBy, l.Listener)
		r.Listeners++
		if l.Kind == wire.SessionListener {
			r.SessionListeners++
		}
	}
	return all, err
}

// withoutKeys is a record for someone who serves the participant but is not its owner.
func withoutKeys(r wire.Record) wire.Record {
	return wire.Record{Participant: r.Participant, Name: r.Name, CreatedAt: r.CreatedAt, ServedBy: []wire.Listener{}}
}

func record(ctx context.Context, db postgres.DB, id string) (wire.Record, error) {
	all, err := records(ctx, db, []string{id})
	if err != nil {
		return wire.Record{}, err
	}
	return all[0], nil
}
