package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// CaseSetState dismisses a case, or opens it again.
func CaseSetState(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CaseUpdateRequest{Seen: r.seen(), State: messaging.CaseState(r.Posted.Get("state"))}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if updated.Case.State == messaging.CaseOpen {
		toast := r.decidedOrAlready(ctx, updated.Decided, "The case is open again", "The case was open already")
		return Outcome{To: r.casePath(updated.Case.ID), Toast: toast}, nil
	}
	closedByAnother := updated.Unchanged && (updated.Earlier == nil || !updated.Earlier.Own)
	if closedByAnother {
		toast := r.decidedOrAlready(ctx, updated.Decided, "", "The case was closed already")
		return Outcome{To: r.nextCasePath(ctx, updated.Case, ""), Toast: toast}, nil
	}
	// It needs no toast, since the offer to undo it says that it is done.
	undo := views.FormatSeen(messaging.Seen{Case: updated.Case.ID, Version: updated.Case.Version})
	return Outcome{To: r.nextCasePath(ctx, updated.Case, undo)}, nil
}

// CaseTake takes a case, or gives it back.
func CaseTake(ctx context.Context, r *Request) (Outcome, error) {
	take := !r.Posted.Has("release")
	in := messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: r.Param("case")}, Take: &take, From: r.Posted.Get("from")}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	already := "Nobody had this case"
	if take {
		already = "You had this case already"
	}
	return Outcome{To: r.casePath(in.Case), Toast: doneOrAlready(updated.Effect, "", already), Stay: true}, nil
}

// CaseNoteForm asks for a note to colleagues.
func CaseNoteForm(ctx context.Context, r *Request) (views.Page, error) {
	found, err := r.loadCase(ctx, r.Param("case"))
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.Moderation, "Leave a note", views.CaseNoteForm(r.moderationForm(nil, nil), found, r.casePath(found.ID))), nil
}

// CaseNote adds one.
func CaseNote(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: r.Param("case")}, Note: r.Posted.Get("note")}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(updated.Effect, "Your note is on the case", "That note was on the case already")
	return Outcome{To: r.casePath(in.Case), Toast: toast, Stay: true}, nil
}
