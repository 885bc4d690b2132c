package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views/ui"
)

// act runs a route's action, and answers in the way that the form was posted.
func (u *userRequest) act(route Route) {
	// An action that has begun is finished, even if its browser has gone.
	ctx := context.WithoutCancel(u.r.Context())
	r := u.handlerRequest(ctx)
	r.ReadUpload = u.readUpload
	outcome, err := route.Action(u.showingProgress(ctx), r)
	if err != nil {
		u.refuseForm(route.Page, r, err)
		return
	}
	staysOnPage := u.scripted() && outcome.Stay && (u.inDialog() || route.Page == nil)
	switch {
	case outcome.Show != nil:
		u.writePage(r, *outcome.Show, http.StatusOK)
	case outcome.Regions != nil && u.inBackground():
		u.writeRegions(outcome.Regions, signals{Done: true})
	case staysOnPage || u.inBackground():
		u.writePatch("toasts", ui.Toasts("toast-"+rand.Text(), outcome.Toast), signals{Done: true, Close: true, Sent: outcome.Sent})
	default:
		u.navigate(outcome.To, outcome.Toast)
	}
}

// refuseForm shows a form again with what was typed and why it was refused.
func (u *userRequest) refuseForm(form handlers.Page, r *handlers.Request, err error) {
	if errors.Is(err, store.ErrSignedOut) {
		u.writeError(err)
		return
	}
	refusal := *u.explain(u.r, err)
	refusal.Cause = nil // It has been logged.
	if refusal.OutcomeUnknown() {
		refusal.Message += " This may or may not have been done, so check before you try again."
	}
	r.Refusal = &refusal
	if form == nil || u.inBackground() {
		u.writeError(&refusal)
		return
	}

	page, err := u.load(u.r.Context(), form, r)
	if err != nil {
		// As an outage, the refusal is shown with what was typed, though its form cannot be.
		if loadFailure := u.explain(u.r, err); api.IsOutage(loadFailure) && !api.IsOutage(&refusal) {
			refusal.Status = loadFailure.Status
			refusal.Message += " " + loadFailure.Message
		}
		u.writeError(&refusal)
		return
	}
	u.writePage(r, page, refusal.Status)
}
