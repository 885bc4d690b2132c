package messaging

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/postgres"
)

// stateAfter is the state in which each act leaves a case. Lifting a removal leaves it as it was.
var stateAfter = map[wire.Act]wire.CaseState{
	wire.Dismissed:      wire.CaseDismissed,
	wire.Reopened:       wire.CaseOpen,
	wire.RemovedMessage: wire.CaseResolved,
	wire.RemovedAccount: wire.CaseResolved,
}

func (s *Service) caseUpdate(ctx context.Context, c caller, in wire.CaseUpdateRequest) (out wire.CaseAnswer, err error) {
	if in.State == "" {
		return out, api.Invalid("state", "Set `state` to dismissed or open.")
	}
	found, err := findCase(ctx, s.db, c, in.Case)
	if err = cmp.Or(err, check.OneOf("state", &in.State, wire.CaseDismissed, wire.CaseOpen)); err != nil {
		return out, err
	}
	// With no version from the caller, the one just read still guards the checks below.
	in.Version = cmp.Or(in.Version, found.Version)
	err = s.moderate(ctx, c, wire.ChannelRequest{Channel: found.Message.Channel}, in.Seen, func(tx pgx.Tx, p place) (err error) {
		switch {
		case found.State == wire.CaseResolved:
			return api.Invalid("state", "This case ended in a removal, so it can be neither dismissed nor opened again.")
		case found.State == in.State:
		case in.State == wire.CaseOpen:
			err = decide(ctx, tx, p, wire.Decision{Act: wire.Reopened}, `id = $1`, found.ID)
		default:
			err = decide(ctx, tx, p, wire.Decision{Act: wire.Dismissed}, `id = $1`, found.ID)
		}
		if err == nil {
			out.Case, err = findCase(ctx, tx, c, found.ID)
		}
		return err
	})
	return out, err
}

// mustBeCurrent refuses an act on a case that has been decided since its caller saw it.
func mustBeCurrent(ctx context.Context, tx pgx.Tx, c caller, p place, seen wire.Seen) error {
	if seen == (wire.Seen{}) {
		return nil
	}
	var current bool
	err := tx.QueryRow(ctx, `SELECT $4::bigint IN (0, version) FROM visible_cases WHERE viewer = $1 AND channel_id = $2 AND id = $3`,
		c.Account, p.ID, seen.Case, seen.Version).Scan(&current)
	if err == nil && !current {
		err = wire.ErrStale.New("This case changed after you opened it, so nothing was done. Look at what was decided, then act again if you still need to.")
	}
	return postgres.IfMissing(err, errNoCase)
}

// decide records a decision on the channel's cases that match a condition on $1.
func decide(ctx context.Context, tx pgx.Tx, p place, d wire.Decision, condition, value string) error {
	_, err := tx.Exec(ctx, `
		WITH decided AS (
			UPDATE cases SET version = version + 1, state = coalesce(nullif($3, ''), state),
				changed_at = CASE WHEN $3 IN ('', state) THEN changed_at ELSE now() END
			WHERE `+condition+` AND channel_id = $2 RETURNING id
		)
		INSERT INTO decisions (case_id, act, actor_id, reason, until) SELECT id, $4, $5, $6, $7 FROM decided`,
		value, p.ID, stateAfter[d.Act], d.Act, p.actor.id, d.Reason, d.Until)
	return err
}
