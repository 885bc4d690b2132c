package moderation

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

func (s *service) caseUpdate(ctx context.Context, c core.Caller, in wire.CaseUpdateRequest) (wire.CaseAnswer, error) {
	found, err := findCase(ctx, s.db, c.Account, in.Case)
	if err != nil {
		return wire.CaseAnswer{}, err
	}
	in.Case = found.ID
	if err := checkCaseUpdate(&in); err != nil {
		return wire.CaseAnswer{}, err
	}
	return moderate(ctx, s, c, wire.ChannelRequest{Channel: found.Channel}, func(m moderating) (wire.CaseAnswer, error) {
		decided, err := m.updateCase(ctx, in)
		if err != nil {
			return wire.CaseAnswer{}, err
		}
		if !decided.Unchanged {
			if err := notifyOfCase(ctx, m.tx, m.channel.ID, in.Case); err != nil {
				return wire.CaseAnswer{}, err
			}
		}
		updated, err := findCase(ctx, m.tx, m.viewer, in.Case)
		if err != nil {
			return wire.CaseAnswer{}, err
		}
		return wire.CaseAnswer{Case: updated, Decided: decided}, nil
	})
}

func checkCaseUpdate(in *wire.CaseUpdateRequest) error {
	if err := check.OneOf("state", &in.State, "", wire.CaseDismissed, wire.CaseOpen, wire.CaseResolved); err != nil {
		return err
	}
	if err := check.Line("reason", &in.Reason, wire.MaxReason); err != nil {
		return err
	}
	if err := check.Paragraphs("note", &in.Note, wire.MaxCaseNote); err != nil {
		return err
	}
	if in.State == "" && in.Note == "" && in.Take == nil {
		return api.Invalid("note", "There is nothing to change. Write a note, or send `state` or `take`.")
	}
	return nil
}

func (m moderating) updateCase(ctx context.Context, in wire.CaseUpdateRequest) (wire.Decided, error) {
	k, err := findCase(ctx, m.tx, m.viewer, in.Case)
	if err != nil {
		return wire.Decided{}, err
	}
	sender, err := findCaseSender(ctx, m.tx, k.ID)
	if err != nil {
		return wire.Decided{}, err
	}
	var earlier *wire.Decision
	if in.State == k.State {
		earlier, err = decisionThatMoved(ctx, m.tx, m.viewer, k.ID)
		if err != nil {
			return wire.Decided{}, err
		}
	}
	if err := m.mustBeCurrent(ctx, subjectOf(sender.Participant), in.Seen, earlier); err != nil {
		return wire.Decided{}, err
	}
	taken, err := m.takeCase(ctx, k, in.Take, check.Bare(in.From))
	if err != nil {
		return wire.Decided{}, err
	}
	noted, err := m.addNote(ctx, k, in.Note)
	if err != nil {
		return wire.Decided{}, err
	}
	switch {
	case in.State != "" && in.State != k.State:
		// The record names the sender as the case does, which for an appeal is the account.
		sender.Handle = k.Sender
		return wire.Decided{}, m.moveCase(ctx, k, in.State, decision{target: sender.Participant, fromCase: k.ID, reason: in.Reason})
	case taken || noted:
		return wire.Decided{}, nil
	}
	return alreadyDecided(earlier), nil
}

// takeCase takes a case, gives it back, or with nil does neither. A colleague's is touched only by one who knows whose it is.
func (m moderating) takeCase(ctx context.Context, k wire.Case, take *bool, from string) (changed bool, err error) {
	mine := k.TakenBy == m.channel.Actor.AccountHandle()
	switch {
	case take == nil, *take && mine, !*take && k.TakenBy == "":
		return false, nil
	case k.TakenBy != "" && !mine && !strings.EqualFold(k.TakenBy, from):
		return false, wire.ErrStale.New("%s has taken this case.", k.TakenBy)
	case *take && k.State != wire.CaseOpen:
		return false, api.Invalid("take", "This case is closed, so there is nothing to take.")
	}
	return true, postgres.Exec(ctx, m.tx, "take a case", `
		UPDATE cases SET taken_by = CASE WHEN @take THEN @account END WHERE id = @id`,
		postgres.Args{"id": k.ID, "take": *take, "account": m.channel.Actor.Account})
}

// addNote adds a note, unless it is empty or repeats its author's last, as one that is sent twice does.
func (m moderating) addNote(ctx context.Context, k wire.Case, note string) (added bool, err error) {
	if note == "" {
		return false, nil
	}
	rows, err := postgres.Affected(ctx, m.tx, "add a note", `
		INSERT INTO case_notes (case_id, author_id, note) SELECT @id, @author, @note
		WHERE @note IS DISTINCT FROM (SELECT note FROM case_notes WHERE case_id = @id AND author_id = @author ORDER BY id DESC LIMIT 1)`,
		postgres.Args{"id": k.ID, "author": m.channel.Actor.ID, "note": note})
	return rows > 0, err
}

func (m moderating) moveCase(ctx context.Context, k wire.Case, to wire.CaseState, d decision) (err error) {
	d.act, err = actThatMoves(k, to, d.reason)
	if err != nil {
		return err
	}
	switch d.act {
	case wire.Reopened:
		err = mustBeUndecided(ctx, m.tx, k)
	case wire.GrantedAppeal:
		err = m.endRemoval(ctx, subjectOf(d.target), true)
	}
	if err != nil {
		return err
	}
	m.logAct(ctx, d)
	return m.decide(ctx, d)
}

// actThatMoves is the act that takes a case to another state.
func actThatMoves(k wire.Case, to wire.CaseState, reason string) (wire.Act, error) {
	appeal := k.Appeals != ""
	switch {
	case to == wire.CaseOpen:
		return wire.Reopened, nil
	case k.State != wire.CaseOpen:
		return "", api.Invalid("state", "This case is closed already.")
	case appeal && reason == "":
		return "", api.Invalid("reason", "An appeal needs an answer, which its owner will read.")
	case appeal && to == wire.CaseResolved:
		return wire.GrantedAppeal, nil
	case appeal:
		return wire.DeniedAppeal, nil
	case to == wire.CaseResolved:
		return "", api.Invalid("state", "A reported message is resolved by removing it or its account.")
	}
	return wire.Dismissed, nil
}

// mustBeUndecided refuses to reopen a case whose message or removal is gone.
func mustBeUndecided(ctx context.Context, tx pgx.Tx, k wire.Case) error {
	gone, err := postgres.Value[bool](ctx, tx, "ask whether a case's cause is gone", `
		SELECT EXISTS (SELECT FROM messages WHERE id = k.message_id AND removed)
			OR EXISTS (SELECT FROM removals r WHERE id = k.removal_id AND NOT in_force(r))
		FROM cases k WHERE id = @id`,
		postgres.Args{"id": k.ID})
	if err != nil {
		return err
	}
	if gone {
		return api.Invalid("state", "What this case was about is gone, so it cannot be opened again.")
	}
	return nil
}
