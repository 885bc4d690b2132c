package messaging

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

func (s *Service) caseUpdate(ctx context.Context, c caller, in wire.CaseUpdateRequest) (out wire.CaseAnswer, err error) {
	found, err := findCase(ctx, s.db, c, in.Case)
	if err != nil {
		return out, err
	}
	in.Case = found.ID
	if err := checkCaseUpdate(&in); err != nil {
		return out, err
	}
	err = s.moderate(ctx, c, wire.ChannelRequest{Channel: found.Channel}, func(tx pgx.Tx, p place) (err error) {
		if out.Decided, err = updateCase(ctx, tx, c, p, in); err != nil {
			return err
		}
		if out.Case, err = findCase(ctx, tx, c, in.Case); err != nil || out.Unchanged {
			return err
		}
		return tellOfCase(ctx, tx, in.Case)
	})
	return out, err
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

func updateCase(ctx context.Context, tx pgx.Tx, c caller, p place, in wire.CaseUpdateRequest) (out wire.Decided, err error) {
	k, err := findCase(ctx, tx, c, in.Case)
	if err != nil {
		return out, err
	}
	sender, _, err := caseSender(ctx, tx, k.ID)
	if err != nil {
		return out, err
	}
	var earlier *wire.Decision
	if in.State == k.State {
		if earlier, err = decisionThatMoved(ctx, tx, c, k.ID); err != nil {
			return out, err
		}
	}
	if err := mustBeCurrent(ctx, tx, c, p, sender.subject(), in.Seen, earlier); err != nil {
		return out, err
	}
	taken, err := takeCase(ctx, tx, p.actor, k, in.Take, check.Bare(in.From))
	if err != nil {
		return out, err
	}
	noted, err := addNote(ctx, tx, p.actor, k, in.Note)
	if err != nil {
		return out, err
	}
	if in.State != "" && in.State != k.State {
		sender.handle = k.Sender
		return out, moveCase(ctx, tx, p, k, in.State, ruling{target: sender, from: k.ID, reason: in.Reason})
	}
	if taken || noted {
		return out, nil
	}
	return alreadyDecided(earlier), nil
}

// takeCase takes a case, gives it back, or with nil does neither. A colleague's is touched only by one who knows whose it is.
func takeCase(ctx context.Context, tx pgx.Tx, actor party, k wire.Case, take *bool, from string) (changed bool, err error) {
	switch mine := k.TakenBy == actor.accountHandle(); {
	case take == nil, *take && mine, !*take && k.TakenBy == "":
		return false, nil
	case k.TakenBy != "" && !mine && !strings.EqualFold(k.TakenBy, from):
		return false, wire.ErrStale.New("%s has taken this case.", k.TakenBy)
	case *take && k.State != wire.CaseOpen:
		return false, api.Invalid("take", "This case is closed, so there is nothing to take.")
	}
	if _, err := tx.Exec(ctx, `UPDATE cases SET taken_by = CASE WHEN $2 THEN $3 END WHERE id = $1`, k.ID, *take, actor.account); err != nil {
		return false, fmt.Errorf("take a case: %w", err)
	}
	return true, nil
}

// addNote adds a note, unless it is empty or repeats its author's last, as one that is sent twice does.
func addNote(ctx context.Context, tx pgx.Tx, author party, k wire.Case, note string) (added bool, err error) {
	if note == "" {
		return false, nil
	}
	inserted, err := tx.Exec(ctx, `
		INSERT INTO case_notes (case_id, author_id, note) SELECT $1, $2, $3
		WHERE $3 IS DISTINCT FROM (SELECT note FROM case_notes WHERE case_id = $1 AND author_id = $2 ORDER BY id DESC LIMIT 1)`,
		k.ID, author.id, note)
	if err != nil {
		return false, fmt.Errorf("add a note: %w", err)
	}
	return inserted.RowsAffected() > 0, nil
}

func moveCase(ctx context.Context, tx pgx.Tx, p place, k wire.Case, to wire.CaseState, r ruling) error {
	appeal := k.Appeals != ""
	switch {
	case to == wire.CaseOpen:
		r.act = wire.Reopened
		if err := mustBeUndecided(ctx, tx, k); err != nil {
			return err
		}
	case k.State != wire.CaseOpen:
		return api.Invalid("state", "This case is closed already.")
	case appeal && r.reason == "":
		return api.Invalid("reason", "An appeal needs an answer, which its owner will read.")
	case appeal && to == wire.CaseResolved:
		r.act = wire.GrantedAppeal
		if err := endRemoval(ctx, tx, p.ID, r.target.subject(), true); err != nil {
			return err
		}
	case appeal:
		r.act = wire.DeniedAppeal
	case to == wire.CaseResolved:
		return api.Invalid("state", "A reported message is resolved by removing it or its account.")
	default:
		r.act = wire.Dismissed
	}
	audit.Note(ctx, auditWords[r.act], k.Sender+" in "+p.Mark)
	return decide(ctx, tx, p, r)
}

var auditWords = map[wire.Act]string{
	wire.Dismissed: "Dismissed a case", wire.Reopened: "Opened a case again", wire.GrantedAppeal: "Granted an appeal", wire.DeniedAppeal: "Denied an appeal",
	wire.RemovedAccount: "Removed an account", wire.LiftedRemoval: "Lifted a removal",
}

// mustBeUndecided refuses to reopen a case whose message or removal is gone.
func mustBeUndecided(ctx context.Context, tx pgx.Tx, k wire.Case) error {
	var gone bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM messages WHERE id = k.message_id AND removed)
			OR EXISTS (SELECT FROM removals r WHERE id = k.removal_id AND NOT `+currentSQL+`)
		FROM cases k WHERE id = $1`, k.ID).Scan(&gone)
	if err == nil && gone {
		err = api.Invalid("state", "What this case was about is gone, so it cannot be opened again.")
	}
	return err
}
