package messaging

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

// subjectsRemovalsSQL is true of a removal r of the subject $2, $3 from the channel $1.
var subjectsRemovalsSQL = `r.channel_id = $1 AND r.account_id = $2 AND ` + ofSubjectSQL("r.participant_id", "$2", "$3")

func (s *Service) removeMember(ctx context.Context, c caller, in wire.RemoveMemberRequest) (out wire.MemberRemoved, err error) {
	until, err := check.Time("until", in.Until)
	if err != nil {
		return out, err
	}
	if until != nil && until.After(time.Now().AddDate(wire.MaxRemovalYears, 0, 0)) {
		return out, api.Invalid("until", "A removal ends within %d years. Give it no end to make it permanent.", wire.MaxRemovalYears)
	}
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return out, err
	}
	err = s.moderate(ctx, c, in.ChannelRequest, func(tx pgx.Tx, p place) error {
		named, err := findRemovable(ctx, tx, p, in.Participant)
		switch {
		case err != nil:
			return err
		case named.kind == wire.Guest:
			return errUnreachable.At("participant")
		case named.account == p.owner || named.account == c.Account || named.account == p.actor.account:
			return api.Errorf(http.StatusForbidden, "Neither the owner of %s nor your own account can be removed from it.", p.Mark).At("participant")
		}
		r := ruling{target: named, from: in.Case, reason: in.Reason}
		if until != nil && !until.After(time.Now()) {
			out, err = liftRemoval(ctx, tx, c, p, r, in.Seen)
			out.Until = until
			return err
		}
		r.until = until
		out, err = imposeRemoval(ctx, tx, c, p, r, in.Seen)
		return err
	})
	return out, err
}

// removalStanding returns a subject's present removal from a channel, and the latest decision on its removals. Either may be nil.
func removalStanding(ctx context.Context, tx pgx.Tx, c caller, channel string, s subject) (*wire.Removal, *wire.Decision, error) {
	present, err := findRemoval(ctx, tx, forModerators,
		subjectsRemovalsSQL+` AND `+currentSQL+` ORDER BY `+longestFirstSQL+` LIMIT 1`, channel, s.account, s.agent)
	if err != nil {
		return nil, nil, fmt.Errorf("find the present removal: %w", err)
	}
	decisions, err := decisionsOn(ctx, tx, c, channel, s, "")
	if err != nil || len(decisions) == 0 {
		return present, nil, err
	}
	return present, &decisions[len(decisions)-1], nil
}

func liftRemoval(ctx context.Context, tx pgx.Tx, c caller, p place, r ruling, seen wire.Seen) (out wire.MemberRemoved, err error) {
	s := r.target.subject()
	present, earlier, err := removalStanding(ctx, tx, c, p.ID, s)
	if err != nil {
		return out, err
	}
	if present != nil || earlier != nil && earlier.Act == wire.RemovedAccount {
		// It is in force, or it ran out by itself.
		earlier = nil
	}
	if err := mustBeCurrent(ctx, tx, c, p, s, seen, earlier); err != nil {
		return out, err
	}
	if out.Lifted = true; present == nil {
		out.Decided = alreadyDecided(earlier)
		return out, nil
	}
	if err := endRemoval(ctx, tx, p.ID, s, true); err != nil {
		return out, err
	}
	r.act = wire.LiftedRemoval
	audit.Note(ctx, auditWords[r.act], r.target.handle+" in "+p.Mark)
	return out, decide(ctx, tx, p, r)
}

func imposeRemoval(ctx context.Context, tx pgx.Tx, c caller, p place, r ruling, seen wire.Seen) (out wire.MemberRemoved, err error) {
	s := r.target.subject()
	present, earlier, err := removalStanding(ctx, tx, c, p.ID, s)
	if err != nil {
		return out, err
	}
	switch err := mustBeCurrent(ctx, tx, c, p, s, seen, nil); {
	case wire.ErrStale.Is(err) && present != nil && earlier != nil && earlier.Own && earlier.SameTerms(r.reason, r.until):
		// The caller has sent it twice.
		return wire.MemberRemoved{Until: present.Until, Decided: alreadyDecided(earlier)}, nil
	case err != nil:
		return out, err
	}
	if present != nil && present.Reason == r.reason && sameEnd(present.Until, r.until) {
		// The same removal again still closes the cases that have opened since.
		if open, err := countOpenCases(ctx, tx, c.Account, p.ID, s); err != nil || open == 0 {
			return wire.MemberRemoved{Until: present.Until, Decided: alreadyDecided(earlier)}, err
		}
	}
	r.act, out.Until = wire.RemovedAccount, r.until
	if out.Removed, err = putOut(ctx, tx, p, r); err != nil {
		return out, err
	}
	audit.Note(ctx, auditWords[r.act], r.target.handle+" in "+p.Mark)
	return out, decide(ctx, tx, p, r)
}

// sameEnd allows for the database, which keeps less of a second than Go does.
func sameEnd(a, b *time.Time) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Sub(*b).Abs() < time.Millisecond
}

// endRemoval lifts a subject's latest removal, or makes way for a later one.
func endRemoval(ctx context.Context, tx pgx.Tx, channel string, s subject, lifted bool) error {
	_, err := tx.Exec(ctx, `UPDATE removals r SET ended_at = now(), lifted = $4 WHERE ended_at IS NULL AND `+subjectsRemovalsSQL,
		channel, s.account, s.agent, lifted)
	if err != nil {
		return fmt.Errorf("end a removal: %w", err)
	}
	return nil
}

// putOut bars a whole account, and counts those of its participants that leave.
func putOut(ctx context.Context, tx pgx.Tx, p place, r ruling) (int, error) {
	named := r.target
	if err := endRemoval(ctx, tx, p.ID, named.subject(), false); err != nil {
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
	if err != nil {
		return 0, err
	}
	return left, tellReaders(ctx, tx, p.ID)
}
