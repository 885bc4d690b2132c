package moderation

import (
	"context"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var errNoRemoval = api.Errorf(http.StatusNotFound, "There is no such removal.").At("removal")

// removalReader is who reads a removal. Only moderators know which of them acted.
// They get an alias for a private owner, and cannot test a guess at one by its membership.
type removalReader string

const (
	forModerators removalReader = "moderator"
	forTheRemoved removalReader = "removed"
)

// describeRemovals returns removals in the order asked for.
func describeRemovals(ctx context.Context, db postgres.DB, reader removalReader, ids []string) ([]wire.Removal, error) {
	if len(ids) == 0 {
		return []wire.Removal{}, nil
	}
	return postgres.Rows[wire.Removal](ctx, db, "describe removals", `
		SELECT r.id, r.channel_id AS channel, r.reason, r.at, r.until,
			CASE WHEN in_force(r) THEN 'current'
				WHEN r.until <= coalesce(r.ended_at, now()) THEN 'expired'
				WHEN r.lifted THEN 'lifted'
				ELSE 'replaced' END AS state,
			CASE WHEN NOT in_force(r) THEN least(r.ended_at, r.until) END AS ended_at,
			(SELECT mark FROM channels WHERE id = r.channel_id) AS mark,
			coalesce((SELECT handle FROM private_agents WHERE id = r.participant_id), '') AS agent,
			CASE @reader WHEN 'moderator' THEN (SELECT name FROM account_name(r.channel_id, r.participant_id))
				ELSE (SELECT handle FROM accounts WHERE id = r.account_id) END AS account,
			CASE @reader WHEN 'moderator' THEN (SELECT handle FROM participants WHERE id = r.actor_id) ELSE '' END AS by,
			@reader = 'removed'
				AND EXISTS (SELECT FROM readers WHERE channel_id = r.channel_id AND account_id = r.account_id) AS was_member,
			(
				SELECT json_build_object(
					'case', k.id, 'text', k.appeal, 'at', utc_text(k.opened_at),
					'outcome', d.act, 'answer', d.reason, 'answered_at', utc_text(d.at))
				FROM cases k LEFT JOIN decisions d ON d.id = k.closed_by WHERE k.removal_id = r.id
			) AS appeal
		FROM removals r WHERE r.id = ANY (@ids) ORDER BY array_position(@ids, r.id)`,
		postgres.Args{"reader": reader, "ids": ids})
}

func describeRemoval(ctx context.Context, db postgres.DB, reader removalReader, id string) (wire.Removal, error) {
	found, err := describeRemovals(ctx, db, reader, []string{id})
	if err != nil {
		return wire.Removal{}, err
	}
	if len(found) == 0 {
		return wire.Removal{}, errNoRemoval
	}
	return found[0], nil
}

func (s *service) removals(ctx context.Context, c core.Caller, in wire.RemovalsRequest) (wire.RemovalList, error) {
	page, err := postgres.NewPage(in.Paging, endOfTime)
	if err != nil {
		return wire.RemovalList{}, err
	}
	if err := check.OneOf("state", &in.State, "", wire.RemovalCurrent, wire.RemovalPast); err != nil {
		return wire.RemovalList{}, err
	}
	reader := forModerators
	if in.Own {
		reader = forTheRemoved
	}
	filter := postgres.Args{"viewer": c.Account, "own": in.Own, "only": in.Removal, "state": in.State}
	ids, err := postgres.Values[string](ctx, s.db, "list removals", `
		SELECT id FROM removals_of(@viewer, @own, @only, @state)
		WHERE (at, id) < (@before_at, @before_id) ORDER BY at DESC, id DESC LIMIT @limit`,
		postgres.With(filter, postgres.Args{"before_at": page.After.Key, "before_id": page.After.ID, "limit": page.Fetch()}))
	if err != nil {
		return wire.RemovalList{}, err
	}
	var out wire.RemovalList
	out.Total, err = page.Total(ctx, s.db, len(ids), "count removals", `
		SELECT count(*) FROM removals_of(@viewer, @own, @only, @state)`, filter)
	if err != nil {
		return wire.RemovalList{}, err
	}
	if out.Total == 0 && in.Removal != "" {
		return wire.RemovalList{}, errNoRemoval
	}
	removals, err := describeRemovals(ctx, s.db, reader, ids)
	if err != nil {
		return wire.RemovalList{}, err
	}
	out.Removals, out.NextCursor = postgres.Cut(page, removals, func(r wire.Removal) (time.Time, string) { return r.At, r.ID })
	return out, nil
}
