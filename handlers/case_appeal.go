package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

func (r *Request) findAppeal(ctx context.Context) (messaging.Case, error) {
	c, err := r.findCase(ctx, r.Param("appeal"))
	if err == nil && c.Detail.Appealed == nil {
		err = messaging.ErrCaseNotFound.New("This case is not an appeal.")
	}
	return c, err
}

// AppealAnswerAsk asks for the answer that grants or denies an appeal.
func AppealAnswerAsk(ctx context.Context, r *Request) (views.Page, error) {
	c, err := r.findAppeal(ctx)
	if err != nil {
		return views.Page{}, err
	}
	if c.State != messaging.CaseOpen && r.Refusal == nil {
		return moderationSheet("This appeal is closed", views.NothingToDo("", c.Detail.Decisions, r.casePath(c.ID))), nil
	}
	title, grant, act := "Deny this appeal?", r.Query.Has("grant"), url.Values{}
	if grant {
		title, act = "Grant this appeal?", url.Values{"grant": {"1"}}
	}
	return moderationSheet(title, views.AppealAnswerForm(r.decisionForm(c.Detail.Dossier, act, nil), c, grant, r.casePath(c.ID))), nil
}

// AppealAnswer closes an appeal, and in the same step lifts the removal if it is granted.
func AppealAnswer(ctx context.Context, r *Request) (Outcome, error) {
	c, err := r.findAppeal(ctx)
	if err != nil {
		return Outcome{}, err
	}
	in, toast := messaging.CaseUpdateRequest{Seen: r.seen(), State: messaging.CaseDismissed, Reason: r.Posted.Get("reason")}, "The appeal is denied"
	if r.Query.Has("grant") {
		in.State, toast = messaging.CaseResolved, "The appeal is granted: the removal of "+c.Account+" from "+c.Mark+" is over"
	}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.afterCase(ctx, c, ""), Toast: r.toldOfDecision(ctx, updated.Decided, toast, "The appeal was closed already")}, nil
}

// OwnRemovalList shows an owner the removals of their account, with each appeal and its answer.
func OwnRemovalList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Removals.Do(ctx, r.Messaging, messaging.RemovalsRequest{Own: true, Paging: r.paging()})
	pager := r.pager(views.OwnRemovalsPath, list.Paged, len(list.Removals))
	return views.Page{Title: "Your removals", Section: views.Overview, Body: views.OwnRemovalsPage(list.Removals, pager)}, err
}

// AppealAsk asks a removed owner why the removal should be lifted.
func AppealAsk(ctx context.Context, r *Request) (views.Page, error) {
	list, err := messaging.Removals.Do(ctx, r.Messaging, messaging.RemovalsRequest{Own: true, Removal: r.Param("removal")})
	if err != nil {
		return views.Page{}, err
	}
	return views.Page{Title: "Appeal against this removal", Section: views.Overview, Dialog: true, Body: views.AppealForm(r.form(nil), list.Removals[0])}, nil
}

// AppealSend puts the appeal in the moderators' queue.
func AppealSend(ctx context.Context, r *Request) (Outcome, error) {
	removal, err := messaging.AppealRemoval.Do(ctx, r.Messaging, messaging.AppealRequest{Removal: r.Param("removal"), Text: r.Posted.Get("text")})
	toast := told(removal.Effect, "Your appeal is with", "Your appeal was already with") + " the moderators of " + removal.Mark
	return Outcome{To: views.OwnRemovalsPath, Stay: true, Toast: toast}, err
}
