package messaging

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/check"
)

func (s *Service) caseUpdate(ctx context.Context, c caller, in wire.CaseUpdateRequest) (out wire.CaseAnswer, err error) {
	found, err := findCase(ctx, s.db, c, in.Case)
	err = cmp.Or(err, check.OneOf("state", &in.State, "", wire.CaseDismissed, wire.CaseOpen, wire.CaseResolved),
		check.Line("reason", &in.Reason, wire.MaxReason), check.Paragraphs("note", &in.Note, wire.MaxCaseNote))
	if err != nil {
		return out, err
	}
	if in.Case = found.ID; in.State == "" && in.Note == "" && in.Take == nil {
		return out, api.Invalid("note", "There is nothing to change. Write a note, or send `state` or `take`.")
	}
	err = s.moderate(ctx, c, wire.ChannelRequest{Channel: found.Channel}, func(tx pgx.Tx, p place) error {
		k, err := findCase(ctx, tx, c, in.Case)
		if err != nil {
			return err
		}
		var sender party
		err = tx.QueryRow(ctx, `SELECT `+partyColumns+` FROM cases k JOIN participants p ON p.id = k.sender_id WHERE k.id = $1`, k.ID).Scan(sender.targets()...)
		if err == nil {
			err = mustBeCurrent(ctx, tx, c, p, sender.account, in.Seen)
		}
		if err == nil && in.Take != nil {
			err = takeCase(ctx, tx, p.actor, k, *in.Take, check.Bare(in.From))
		}
		if err == nil && in.Note != "" {
			_, err = tx.Exec(ctx, `INSERT INTO case_notes (case_id, author_id, note) VALUES ($1, $2, $3)`, k.ID, p.actor.id, in.Note)
		}
		if err == nil && in.State != "" && in.State != k.State {
			err = moveCase(ctx, tx, p, k, in.State, ruling{subject: sender, from: k.ID, reason: in.Reason})
		}
		if err != nil {
			return err
		}
		out.Case, err = findCase(ctx, tx, c, k.ID)
		return cmp.Or(err, tellOfCase(ctx, tx, k.ID))
	})
	return out, err
}

// takeCase takes a case or gives it back. A colleague's is touched only by one who knows whose it is.
func takeCase(ctx context.Context, tx pgx.Tx, actor party, k wire.Case, take bool, from string) error {
	switch {
	case k.TakenBy != "" && k.TakenBy != actor.accountHandle() && k.TakenBy != from:
		return wire.ErrStale.New("%s has taken this case.", k.TakenBy)
	case take && k.State != wire.CaseOpen:
		return api.Invalid("take", "This case is closed, so there is nothing to take.")
	}
	_, err := tx.Exec(ctx, `UPDATE cases SET taken_by = CASE WHEN $2 THEN $3 END WHERE id = $1`, k.ID, take, actor.account)
	return err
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
		if err := endRemoval(ctx, tx, p.ID, r.subject.account, true); err != nil {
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
	if err := decide(ctx, tx, p, r); err != nil || !appeal {
		return err
	}
	return tellOfAct(ctx, tx, p.ID, r.subject.account)
}

var auditWords = map[wire.Act]string{
	wire.Dismissed: "Dismissed a case", wire.Reopened: "Opened a case again", wire.GrantedAppeal: "Granted an appeal", wire.DeniedAppeal: "Denied an appeal",
	wire.RemovedAccount: "Removed an account", wire.LiftedRemoval: "Lifted a removal",
}

// mustBeUndecided refuses to reopen a case whose message or removal is gone.
func mustBeUndecided(ctx context.Context, tx pgx.Tx, k wire.Case) error {
	var gone bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM messages WHERE id = k.message_id AND removed) OR EXISTS (SELECT FROM removals WHERE id = k.removal_id AND ended_at IS NOT NULL)
		FROM cases k WHERE id = $1`, k.ID).Scan(&gone)
	if err == nil && gone {
		err = api.Invalid("state", "What this case was about is gone, so it cannot be opened again.")
	}
	return err
}
