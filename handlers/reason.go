package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/views"
)

// ReasonList shows the saved reasons, and takes a new one.
func ReasonList(ctx context.Context, r *Request) (views.Page, error) {
	reasons, err := r.loadSavedReasons(ctx)
	if err != nil {
		return views.Page{}, err
	}
	summary, err := r.Summary()
	if err != nil {
		return views.Page{}, err
	}
	body := views.ReasonListPage(r.form(nil), reasons, summary.OpenCases)
	return views.Page{Title: "Saved reasons", Section: views.Moderation, Body: body}, nil
}

// ReasonAdd saves a reason.
func ReasonAdd(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.ReasonsRequest{Add: r.Posted.Get("reason")}
	if err := check.RequiredLine("reason", &in.Add, messaging.MaxReason); err != nil {
		return Outcome{}, err
	}
	list, err := messaging.SavedReasons.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: views.ReasonsPath, Toast: doneOrAlready(list.Effect, "The reason is saved", "That reason was saved already")}, nil
}

// ReasonDelete deletes one.
func ReasonDelete(ctx context.Context, r *Request) (Outcome, error) {
	reason := r.Posted.Get("drop")
	list, err := messaging.SavedReasons.Do(ctx, r.Messaging, messaging.ReasonsRequest{Drop: reason})
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(list.Effect, "Deleted: "+reason, "That reason was deleted already")
	return Outcome{To: views.ReasonsPath, Toast: toast, Stay: true}, nil
}

func (r *Request) loadSavedReasons(ctx context.Context) ([]string, error) {
	list, err := messaging.SavedReasons.Do(ctx, r.Messaging, messaging.ReasonsRequest{})
	if err != nil {
		return nil, err
	}
	return list.Reasons, nil
}

// saveReasonIfAsked saves the reason of an action that is done, if its form asked.
// The action stands either way, so a failure is only a sentence to add. Otherwise it returns "".
func (r *Request) saveReasonIfAsked(ctx context.Context, reason string) string {
	if !r.Posted.Has("save") {
		return ""
	}
	if _, err := messaging.SavedReasons.Do(ctx, r.Messaging, messaging.ReasonsRequest{Add: reason}); err != nil {
		return "The reason was not saved: " + api.AsError(err).Message
	}
	return ""
}
