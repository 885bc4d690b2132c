package handlers

import (
	"cmp"
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/views"
)

func (r *Request) savedReasons(ctx context.Context) ([]string, error) {
	list, err := messaging.SavedReasons.Do(ctx, r.Messaging, messaging.ReasonsRequest{})
	return list.Reasons, err
}

// saveReason keeps the reason of an act that is done, if its form asked. The act stands either way, so a failure is only words to add.
func (r *Request) saveReason(ctx context.Context, terms removalTerms) (failure string) {
	if !r.Posted.Has("save") {
		return ""
	}
	if _, err := messaging.SavedReasons.Do(ctx, r.Messaging, messaging.ReasonsRequest{Add: terms.reason}); err != nil {
		return "The reason was not saved: " + api.AsError(err).Message
	}
	return ""
}

// ReasonList shows the saved reasons, and takes a new one.
func ReasonList(ctx context.Context, r *Request) (views.Page, error) {
	reasons, err := r.savedReasons(ctx)
	summary, summaryErr := r.Summary()
	return views.Page{Title: "Saved reasons", Section: views.Moderation, Body: views.ReasonsPage(r.form(nil), reasons, summary.OpenCases)}, cmp.Or(err, summaryErr)
}

// ReasonAdd saves a reason.
func ReasonAdd(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.ReasonsRequest{Add: r.Posted.Get("reason")}
	if err := check.RequiredLine("reason", &in.Add, messaging.MaxReason); err != nil {
		return Outcome{}, err
	}
	list, err := messaging.SavedReasons.Do(ctx, r.Messaging, in)
	return Outcome{To: views.ReasonsPath, Toast: told(list.Effect, "The reason is saved", "That reason was saved already")}, err
}

// ReasonDrop deletes one.
func ReasonDrop(ctx context.Context, r *Request) (Outcome, error) {
	list, err := messaging.SavedReasons.Do(ctx, r.Messaging, messaging.ReasonsRequest{Drop: r.Posted.Get("drop")})
	toast := told(list.Effect, "Deleted: "+r.Posted.Get("drop"), "That reason was deleted already")
	return Outcome{To: views.ReasonsPath, Stay: true, Toast: toast}, err
}
