package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views/ui"
)

func (u *userRequest) act(route Route) {
	// An act that has begun is finished, even if its browser has gone.
	ctx := context.WithoutCancel(u.r.Context())
	r := u.request(ctx)
	outcome, err := route.Action(ctx, r)
	switch {
	case err != nil:
		u.refuse(route.Page, r, err)
	case outcome.Show != nil:
		u.present(r, *outcome.Show, http.StatusOK)
	case u.inBackground(), u.scripted() && outcome.Stay && (u.inDialog() || route.Page == nil):
		u.answer("toasts", ui.Toasts("toast-"+rand.Text(), outcome.Toast), signals{Done: true, Close: true})
	default:
		u.sessions.Put(ctx, toastKey, outcome.Toast)
		u.saveSession(ctx)
		if u.scripted() {
			_ = u.patcher().signal(signals{Done: true, Navigate: outcome.To})
		} else {
			http.Redirect(u.w, u.r, outcome.To, http.StatusSeeOther)
		}
	}
}

// refuse shows a form again with what was typed and why it was refused.
func (u *userRequest) refuse(form handlers.Page, r *handlers.Request, err error) {
	if errors.Is(err, store.ErrSignedOut) {
		u.turnAway(err)
		return
	}
	refusal := *u.explain(u.r, err)
	refusal.Cause = nil
	if refusal.OutcomeUnknown() {
		refusal.Message += " This may or may not have been done, so check before you try again."
	}
	r.Refusal = &refusal
	if form != nil && !u.inBackground() {
		page, err := u.load(u.r.Context(), form, r)
		if err == nil {
			u.present(r, page, refusal.Status)
			return
		}
		// As an outage, the refusal is shown with what was typed, though its form cannot be.
		if trouble := u.explain(u.r, err); trouble.Status >= http.StatusTooManyRequests && refusal.Status < http.StatusTooManyRequests {
			refusal.Status, refusal.Message = trouble.Status, refusal.Message+" "+trouble.Message
		}
	}
	u.turnAway(&refusal)
}
