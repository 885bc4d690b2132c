package messaging

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

const maxQuery = 200

// orderKeys are the sort key of each order, as text that sorts upwards.
var orderKeys = map[wire.Order]string{
	wire.ByName: `lower(p.handle)`,
	wire.ByActivity: `((NOT ` + connectedSQL("p.id") + `)::int::text ||
		(99999999999 - extract(epoch FROM greatest(p.last_read, p.last_send, p.created_at))::bigint)) COLLATE "C"`,
}

func (s *Service) participants(ctx context.Context, c caller, in wire.ParticipantsRequest) (out wire.ParticipantList, err error) {
	if out.Account, err = s.account(ctx, c); err != nil {
		return out, err
	}
	out.Channels, err = postgres.Collect(ctx, s.db, channelTargets, `
		SELECT `+channelColumns+` FROM readers r JOIN channels c ON c.id = r.channel_id
		WHERE r.account_id = $1 AND r.kind = 'private' AND r.until_seq IS NULL ORDER BY c.mark`, c.Account)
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
	out.Participants, err = records(ctx, s.db, ids)
	return out, err
}

// listParticipants returns the ids on one page.
func (s *Service) listParticipants(ctx context.Context, c caller, in wire.ParticipantsRequest) (ids []string, paged api.Paged, err error) {
	page, err := postgres.NewPage(in.Paging, "")
	err = cmp.Or(err,
		check.OneOf("kind", &in.Kind, "", wire.Standing, wire.Session),
		check.OneOf("order", &in.Order, wire.ByName, wire.ByActivity),
		check.Line("query", &in.Query, maxQuery))
	if err != nil {
		return nil, paged, err
	}
	if in.Paging == (api.Paging{}) {
		page.Limit = math.MaxInt32
	}
	const matching = ` FROM participants p WHERE account_id = $1 AND ended_at IS NULL
		AND kind <> 'human' AND $2 IN ('', kind) AND strpos(lower(handle), $3) > 0`
	filter := []any{c.Account, in.Kind, strings.ToLower(check.Bare(in.Query))}
	if err := s.db.QueryRow(ctx, `SELECT count(*)`+matching, filter...).Scan(&paged.Total); err != nil {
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
