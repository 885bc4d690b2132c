package messaging

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
	"github.com/meshdeck/meshdeck/internal/secret"
)

func (s *Service) removeMember(ctx context.Context, c caller, in wire.RemoveMemberRequest) (out wire.MemberRemoved, err error) {
	out.Until, err = check.Time("until", in.Until)
	if err = cmp.Or(err, check.RequiredLine("reason", &in.Reason, wire.MaxReason)); err != nil {
		return out, err
	}
	out.Lifted = out.Until != nil && !out.Until.After(time.Now())
	err = s.moderate(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		named, err := findAccountOf(ctx, tx, p.actor, "participant", in.Participant)
		switch {
		case err != nil:
			return err
		case named.kind == wire.Guest:
			return errUnreachable.At("participant")
		case named.account == p.owner || named.account == c.Account || named.account == p.actor.account:
			return api.Errorf(http.StatusForbidden, "Neither the owner of %s nor your own account can be removed from it.", p.Mark).At("participant")
		}
		if err := mustBeCurrent(ctx, tx, c, p, named.account, in.Seen); err != nil {
			return err
		}
		r := ruling{act: wire.LiftedRemoval, subject: named, from: in.Case, reason: in.Reason}
		if !out.Lifted {
			r.act, r.until = wire.RemovedAccount, out.Until
			out.Removed, err = putOut(ctx, tx, p, r)
		} else if present, failed := presentRemoval(ctx, tx, p.ID, named.account); present == nil {
			return failed
		} else {
			err = endRemoval(ctx, tx, p.ID, named.account, true)
		}
		if err != nil {
			return err
		}
		audit.Note(ctx, auditWords[r.act], named.handle+" in "+p.Mark)
		return decide(ctx, tx, p, r)
	})
	return out, err
}

// endRemoval lifts an account's latest removal, or makes way for a later one.
func endRemoval(ctx context.Context, tx pgx.Tx, channel, account string, lifted bool) error {
	_, err := tx.Exec(ctx, `UPDATE removals SET ended_at = now(), lifted = $3 WHERE channel_id = $1 AND account_id = $2 AND ended_at IS NULL`, channel, account, lifted)
	return err
}

// putOut bars an account, and counts those of its participants that leave.
func putOut(ctx context.Context, tx pgx.Tx, p place, r ruling) (int, error) {
	named := r.subject
	if err := endRemoval(ctx, tx, p.ID, named.account, false); err != nil {
		return 0, err
	}
	var present bool
	err := tx.QueryRow(ctx, `
		INSERT INTO removals (id, channel_id, account_id, participant_id, actor_id, reason, until) VALUES ($1, $2, $3, $4, $5, $6, $7)
		RETURNING EXISTS (SELECT FROM members WHERE channel_id = $2 AND account_id = $3)`,
		secret.NewID("rm_"), p.ID, named.account, named.id, p.actor.id, r.reason, r.until).Scan(&present)
	if err != nil || !present {
		return 0, err
	}
	// The notice comes first, so that it is the last thing that the removed account can read.
	if err := notice(ctx, tx, p, "%s was removed from %s %s: %s", named.handle, p.Mark, spanInWords(r.until), r.reason); err != nil {
		return 0, err
	}
	left, err := dropMembers(ctx, tx, []string{p.ID}, named.account, "")
	return left, cmp.Or(err, tellReaders(ctx, tx, p.ID))
}
