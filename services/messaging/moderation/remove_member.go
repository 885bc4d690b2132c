package moderation

import (
	"context"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *service) removeMember(ctx context.Context, c core.Caller, in wire.RemoveMemberRequest) (wire.MemberRemoved, error) {
	until, err := check.Time("until", in.Until)
	if err != nil {
		return wire.MemberRemoved{}, err
	}
	if until != nil && until.After(time.Now().AddDate(wire.MaxRemovalYears, 0, 0)) {
		return wire.MemberRemoved{}, api.Invalid("until",
			"A removal ends within %d years. Give it no end to make it permanent.", wire.MaxRemovalYears)
	}
	if err := check.RequiredLine("reason", &in.Reason, wire.MaxReason); err != nil {
		return wire.MemberRemoved{}, err
	}
	return moderate(ctx, s, c, in.ChannelRequest, func(m moderating) (wire.MemberRemoved, error) {
		named, err := findRemovable(ctx, m.tx, m.channel, in.Participant)
		if err != nil {
			return wire.MemberRemoved{}, err
		}
		if err := m.mayRemove(named); err != nil {
			return wire.MemberRemoved{}, err
		}
		d := decision{target: named, fromCase: in.Case, reason: in.Reason}
		if until == nil || until.After(time.Now()) {
			d.until = until
			return m.imposeRemoval(ctx, d, in.Seen)
		}
		decided, err := m.liftRemoval(ctx, d, in.Seen)
		if err != nil {
			return wire.MemberRemoved{}, err
		}
		return wire.MemberRemoved{Until: until, Lifted: true, Decided: decided}, nil
	})
}

func (m moderating) mayRemove(p core.Participant) error {
	if p.Kind == wire.Guest {
		return core.ErrUnreachable.At("participant")
	}
	if p.Account == m.channel.Owner || p.Account == m.viewer || p.Account == m.channel.Actor.Account {
		return api.Errorf(http.StatusForbidden, "Neither the owner of %s nor your own account can be removed from it.", m.channel.Mark).
			At("participant")
	}
	return nil
}

// removalHistory is how a subject's removals from a channel stand. Either part may be nil.
type removalHistory struct {
	// current has only its reason and its end.
	current *wire.Removal
	latest  *wire.Decision
}

func (m moderating) readRemovalHistory(ctx context.Context, s subject) (removalHistory, error) {
	current, err := postgres.Rows[wire.Removal](ctx, m.tx, "find a subject's current removal", `
		SELECT reason, until FROM removals r
		WHERE channel_id = @channel AND account_id = @account AND @agent = (SELECT agent FROM subject_of(participant_id, @account))
			AND in_force(r)
		ORDER BY until DESC NULLS FIRST, at DESC LIMIT 1`, s.in(m.channel.ID))
	if err != nil {
		return removalHistory{}, err
	}
	decisions, err := decisionsOn(ctx, m.tx, m.viewer, m.channel.ID, s, "")
	if err != nil {
		return removalHistory{}, err
	}
	var history removalHistory
	if len(current) > 0 {
		history.current = &current[0]
	}
	if len(decisions) > 0 {
		history.latest = &decisions[len(decisions)-1]
	}
	return history, nil
}

// lifting is the decision that has lifted the removal, or nil if that is in force or ran out by itself.
func (h removalHistory) lifting() *wire.Decision {
	if h.current != nil || h.latest == nil || h.latest.Act == wire.RemovedAccount {
		return nil
	}
	return h.latest
}

func (m moderating) liftRemoval(ctx context.Context, d decision, seen wire.Seen) (wire.Decided, error) {
	s := subjectOf(d.target)
	history, err := m.readRemovalHistory(ctx, s)
	if err != nil {
		return wire.Decided{}, err
	}
	if err := m.mustBeCurrent(ctx, s, seen, history.lifting()); err != nil {
		return wire.Decided{}, err
	}
	if history.current == nil {
		return alreadyDecided(history.lifting()), nil
	}
	if err := m.endRemoval(ctx, s, true); err != nil {
		return wire.Decided{}, err
	}
	d.act = wire.LiftedRemoval
	m.logAct(ctx, d)
	return wire.Decided{}, m.decide(ctx, d)
}

func (m moderating) imposeRemoval(ctx context.Context, d decision, seen wire.Seen) (wire.MemberRemoved, error) {
	history, err := m.readRemovalHistory(ctx, subjectOf(d.target))
	if err != nil {
		return wire.MemberRemoved{}, err
	}
	done, err := m.isImposedAlready(ctx, d, seen, history)
	if err != nil {
		return wire.MemberRemoved{}, err
	}
	if done {
		return wire.MemberRemoved{Until: history.current.Until, Decided: alreadyDecided(history.latest)}, nil
	}
	d.act = wire.RemovedAccount
	left, err := m.removeAccount(ctx, d)
	if err != nil {
		return wire.MemberRemoved{}, err
	}
	m.logAct(ctx, d)
	return wire.MemberRemoved{Removed: left, Until: d.until}, m.decide(ctx, d)
}

// isImposedAlready reports whether a removal would change nothing. It refuses one that is stale.
func (m moderating) isImposedAlready(ctx context.Context, d decision, seen wire.Seen, history removalHistory) (bool, error) {
	s, current, latest := subjectOf(d.target), history.current, history.latest
	err := m.mustBeCurrent(ctx, s, seen, nil)
	sentTwice := current != nil && latest != nil && latest.Own && latest.SameTerms(d.reason, d.until)
	if wire.ErrStale.Is(err) && sentTwice {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	if current == nil || current.Reason != d.reason || !sameEnd(current.Until, d.until) {
		return false, nil
	}
	// The same removal again still closes the cases that have opened since.
	open, err := countOpenCases(ctx, m.tx, m.viewer, m.channel.ID, s)
	if err != nil {
		return false, err
	}
	return open == 0, nil
}

// sameEnd allows for the database, which keeps less of a second than Go does.
func sameEnd(a, b *time.Time) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Sub(*b).Abs() < time.Millisecond
}

// endRemoval lifts a subject's latest removal, or makes way for a later one.
func (m moderating) endRemoval(ctx context.Context, s subject, lifted bool) error {
	return postgres.Exec(ctx, m.tx, "end a removal", `
		UPDATE removals SET ended_at = now(), lifted = @lifted
		WHERE channel_id = @channel AND account_id = @account AND @agent = (SELECT agent FROM subject_of(participant_id, @account))
			AND ended_at IS NULL`,
		postgres.With(s.in(m.channel.ID), postgres.Args{"lifted": lifted}))
}

// removeAccount keeps a whole account out, and counts those of its participants that leave.
func (m moderating) removeAccount(ctx context.Context, d decision) (int, error) {
	if err := m.endRemoval(ctx, subjectOf(d.target), false); err != nil {
		return 0, err
	}
	hasMembers, err := postgres.Value[bool](ctx, m.tx, "add a removal", `
		INSERT INTO removals (id, channel_id, account_id, participant_id, actor_id, reason, until)
		VALUES (@id, @channel, @account, @participant, @actor, @reason, @until)
		RETURNING EXISTS (SELECT FROM members WHERE channel_id = @channel AND account_id = @account)`,
		postgres.Args{
			"id": secret.NewID(removalPrefix), "channel": m.channel.ID, "account": d.target.Account, "participant": d.target.ID,
			"actor": m.channel.Actor.ID, "reason": d.reason, "until": d.until,
		})
	if err != nil {
		return 0, err
	}
	if !hasMembers {
		return 0, nil
	}
	// The notice comes first, so that it is the last thing that the removed account can read.
	err = m.postNotice(ctx, "%s was removed from %s %s: %s", d.target.Handle, m.channel.Mark, lengthInWords(d.until), d.reason)
	if err != nil {
		return 0, err
	}
	left, err := core.RemoveAccount(ctx, m.tx, m.channel.ID, d.target.Account)
	if err != nil {
		return 0, err
	}
	return left, core.NotifyReaders(ctx, m.tx, m.channel.ID)
}
