package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AppealAnswerForm asks for the answer that grants or denies an appeal.
func AppealAnswerForm(ctx context.Context, r *Request) (views.Page, error) {
	appeal, err := r.loadAppeal(ctx)
	if err != nil {
		return views.Page{}, err
	}
	back := r.casePath(appeal.ID)
	if appeal.State != messaging.CaseOpen && r.Refusal == nil {
		return dialog(views.Moderation, "This appeal is closed", views.NothingToDo("", appeal.Detail.Decisions, back)), nil
	}

	grant := r.Query.Has("grant")
	title := "Deny this appeal?"
	actionQuery := url.Values{}
	if grant {
		title = "Grant this appeal?"
		actionQuery.Set("grant", "1")
	}
	form := r.decisionForm(appeal.Detail.Dossier, actionQuery, nil)
	return dialog(views.Moderation, title, views.AppealAnswerForm(form, appeal, grant, back)), nil
}

// AppealAnswer closes an appeal, and in the same step lifts the removal if it is granted.
func AppealAnswer(ctx context.Context, r *Request) (Outcome, error) {
	appeal, err := r.loadAppeal(ctx)
	if err != nil {
		return Outcome{}, err
	}
	in := messaging.CaseUpdateRequest{Seen: r.seen(), State: messaging.CaseDismissed, Reason: r.Posted.Get("reason")}
	done := "The appeal is denied"
	if r.Query.Has("grant") {
		in.State = messaging.CaseResolved
		done = "The appeal is granted: the removal of " + appeal.Account + " from " + appeal.Mark + " is over"
	}
	updated, err := messaging.CaseUpdate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	toast := r.decidedOrAlready(ctx, updated.Decided, done, "The appeal was closed already")
	return Outcome{To: r.nextCasePath(ctx, appeal, ""), Toast: toast}, nil
}

func (r *Request) loadAppeal(ctx context.Context) (messaging.Case, error) {
	appeal, err := r.loadCase(ctx, r.Param("appeal"))
	if err != nil {
		return messaging.Case{}, err
	}
	if appeal.Detail.Appealed == nil {
		return messaging.Case{}, messaging.ErrCaseNotFound.New("This case is not an appeal.")
	}
	return appeal, nil
}
