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
	c := updated.Case
	if c.State == messaging.CaseOpen {
		toast := r.toldOfDecision(ctx, updated.Decided, "The case is open again", "The case was open already")
		return Outcome{To: r.casePath(c.ID), Toast: toast}, nil
	}
	if updated.Unchanged && (updated.Earlier == nil || !updated.Earlier.Own) {
		return Outcome{To: r.afterCase(ctx, c, ""), Toast: r.toldOfDecision(ctx, updated.Decided, "", "The case was closed already")}, nil
	}
	// The offer to undo it says that it is done.
	return Outcome{To: r.afterCase(ctx, c, views.FormatSeen(messaging.Seen{Case: c.ID, Version: c.Version}))}, nil
}

func (r *Request) casePath(id string) string {
	return views.WithQuery(views.Moderation.Path(id), r.queueQuery())
}

// CaseTake takes a case, or gives it back.
func CaseTake(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: r.Param("case")}, Take: new(!r.Posted.Has("release")), From: r.Posted.Get("from")}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	already := "You had this case already"
	if !*in.Take {
		already = "Nobody had this case"
	}
	return Outcome{To: r.casePath(in.Case), Stay: true, Toast: told(updated.Effect, "", already)}, err
}

// CaseNoteAsk asks for a note to colleagues.
func CaseNoteAsk(ctx context.Context, r *Request) (views.Page, error) {
	c, err := r.findCase(ctx, r.Param("case"))
	return moderationSheet("Leave a note", views.CaseNoteForm(r.deskForm(nil, nil), c, r.casePath(c.ID))), err
}

// CaseNote adds one.
func CaseNote(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.CaseUpdateRequest{Seen: messaging.Seen{Case: r.Param("case")}, Note: r.Posted.Get("note")}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	toast := told(updated.Effect, "Your note is on the case", "That note was on the case already")
	return Outcome{To: r.casePath(in.Case), Stay: true, Toast: toast}, err
}
