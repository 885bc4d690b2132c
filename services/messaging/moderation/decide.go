package moderation

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// decision is one that is about to be recorded.
type decision struct {
	act wire.Act
	// target is the message's sender, or the participant through which an account was named.
	target core.Participant
	// fromCase is the case from which the moderator acted, if any.
	fromCase string
	reason   string
	until    *time.Time
	// messages are the ids of those removed.
	messages []string
}

// touchedCase is a case that shows a decision, and is stale by it.
type touchedCase struct {
	ID     string
	State  wire.CaseState
	Appeal bool
}

// stateAfter is the state in which an act leaves a case that it touches.
func stateAfter(act wire.Act, k touchedCase) wire.CaseState {
	open := k.State == wire.CaseOpen
	switch {
	case act == wire.Reopened:
		return wire.CaseOpen
	case open && (act == wire.Dismissed || act == wire.DeniedAppeal):
		return wire.CaseDismissed
	case act == wire.RemovedMessage,
		open && act == wire.RemovedAccount,
		open && k.Appeal && (act == wire.LiftedRemoval || act == wire.GrantedAppeal):
		return wire.CaseResolved
	}
	return k.State
}

// decide records a decision, applies it to the channel's cases, and announces it.
func (m moderating) decide(ctx context.Context, d decision) error {
	id, err := m.recordDecision(ctx, d)
	if err != nil {
		return err
	}
	touched, err := m.findTouchedCases(ctx, d)
	if err != nil {
		return err
	}
	if err := applyToCases(ctx, m.tx, id, d.act, touched); err != nil {
		return err
	}
	if d.act == wire.Dismissed || d.act == wire.Reopened {
		return notifyOfCase(ctx, m.tx, m.channel.ID, d.fromCase)
	}
	return notifyOfAct(ctx, m.tx, m.channel.ID, d.target.Account)
}

func (m moderating) recordDecision(ctx context.Context, d decision) (id int64, err error) {
	return postgres.Value[int64](ctx, m.tx, "record a decision", `
		WITH decision AS (
			INSERT INTO decisions (channel_id, account_id, participant_id, subject, case_id, act, actor_id, reason, until, messages)
			VALUES (@channel, @account, @participant, @handle,
				coalesce(nullif(@case, ''), (SELECT min(id) FROM cases WHERE message_id = ANY (@messages))),
				@act, @actor, @reason, @until, @message_count)
			RETURNING id
		), marked AS (
			UPDATE messages m SET removed_by = decision.id, removed = true, choices = NULL, question = false
			FROM decision WHERE m.id = ANY (@messages)
		)
		SELECT id FROM decision`,
		postgres.Args{
			"channel": m.channel.ID, "account": d.target.Account, "participant": d.target.ID, "handle": d.target.Handle,
			"case": d.fromCase, "act": d.act, "actor": m.channel.Actor.ID, "reason": d.reason, "until": d.until,
			"messages": d.messages, "message_count": len(d.messages),
		})
}

// findTouchedCases finds the cases that show a decision. An act on an account touches all of its subject's,
// so that none of them can undo it unseen.
func (m moderating) findTouchedCases(ctx context.Context, d decision) ([]touchedCase, error) {
	switch d.act {
	case wire.Dismissed, wire.DeniedAppeal, wire.Reopened:
		return postgres.Rows[touchedCase](ctx, m.tx, "find the decided case", `
			SELECT id, state, removal_id IS NOT NULL AS appeal FROM cases WHERE id = @id`,
			postgres.Args{"id": d.fromCase})
	case wire.RemovedMessage:
		return postgres.Rows[touchedCase](ctx, m.tx, "find removed messages' cases", `
			SELECT id, state FROM cases WHERE message_id = ANY (@messages)`,
			postgres.Args{"messages": d.messages})
	}
	return postgres.Rows[touchedCase](ctx, m.tx, "find a subject's cases", `
		SELECT id, state, removal_id IS NOT NULL AS appeal FROM cases
		WHERE channel_id = @channel AND sender_account = @account AND @agent = (SELECT agent FROM subject_of(sender_id, @account))`,
		subjectOf(d.target).in(m.channel.ID))
}

// applyToCases links a decision to each case and moves its version. One that is opened again goes back to its old place in the queue.
func applyToCases(ctx context.Context, tx pgx.Tx, decisionID int64, act wire.Act, cases []touchedCase) error {
	ids, states := make([]string, len(cases)), make([]wire.CaseState, len(cases))
	for i, k := range cases {
		ids[i], states[i] = k.ID, stateAfter(act, k)
	}
	return postgres.Exec(ctx, tx, "apply a decision to cases", `
		WITH updated AS (
			UPDATE cases k SET version = version + 1, state = next.state,
				taken_by = CASE WHEN next.state = k.state THEN taken_by END,
				closed_by = CASE next.state WHEN k.state THEN closed_by WHEN 'open' THEN NULL ELSE @decision END,
				changed_at = CASE next.state WHEN k.state THEN changed_at WHEN 'open' THEN opened_at ELSE now() END
			FROM unnest(@ids::text[], @states::text[]) next (id, state) WHERE k.id = next.id
		)
		INSERT INTO case_decisions (case_id, decision_id) SELECT unnest(@ids::text[]), @decision::bigint`,
		postgres.Args{"decision": decisionID, "ids": ids, "states": states})
}

var auditActions = map[wire.Act]string{
	wire.Dismissed:      "Dismissed a case",
	wire.Reopened:       "Opened a case again",
	wire.GrantedAppeal:  "Granted an appeal",
	wire.DeniedAppeal:   "Denied an appeal",
	wire.RemovedAccount: "Removed an account",
	wire.LiftedRemoval:  "Lifted a removal",
}

// logAct notes a decision for the moderator's own audit log.
func (m moderating) logAct(ctx context.Context, d decision) {
	audit.Note(ctx, auditActions[d.act], d.target.Handle+" in "+m.channel.Mark)
}

// alreadyDecided is the answer to an act that found its work done: by the decision given, if that is known.
func alreadyDecided(earlier *wire.Decision) wire.Decided {
	return wire.Decided{Effect: api.Effect{Unchanged: true}, Earlier: earlier}
}
