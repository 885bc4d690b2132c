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

func (v *visit) act(route Route) {
	// An act that has begun is finished, even if its browser has gone.
	ctx := context.WithoutCancel(v.r.Context())
	r := v.request(ctx)
	outcome, err := route.Action(ctx, r)
	switch {
	case err != nil:
		v.refuse(route.Page, r, err)
	case outcome.Show != nil:
		v.present(r, *outcome.Show, http.StatusOK)
	case v.inBackground(), v.scripted() && outcome.Stay && (v.inDialog() || route.Page == nil):
		v.answer("toasts", ui.Toasts("toast-"+rand.Text(), outcome.Toast), signals{Done: true, Close: true})
	default:
		v.sessions.Put(ctx, toastKey, outcome.Toast)
		v.saveSession(ctx)
		if v.scripted() {
			_ = v.patcher().signal(signals{Done: true, Navigate: outcome.To})
		} else {
			http.Redirect(v.w, v.r, outcome.To, http.StatusSeeOther)
		}
	}
}

// refuse shows a form again with what was typed and why it was refused.
func (v *visit) refuse(form handlers.Page, r *handlers.Request, err error) {
	if errors.Is(err, store.ErrSignedOut) {
		v.turnAway(err)
		return
	}
	refusal := *v.explain(v.r, err)
	refusal.Cause = nil
	if refusal.OutcomeUnknown() {
		refusal.Message += " This may or may not have been done, so check before you try again."
	}
	r.Refusal = &refusal
	if form != nil && !v.inBackground() {
		page, err := v.load(v.r.Context(), form, r)
		if err == nil {
			v.present(r, page, refusal.Status)
			return
		}
		// As an outage, the refusal is shown with what was typed, though its form cannot be.
		if trouble := v.explain(v.r, err); trouble.Status >= http.StatusTooManyRequests && refusal.Status < http.StatusTooManyRequests {
			refusal.Status, refusal.Message = trouble.Status, refusal.Message+" "+trouble.Message
		}
	}
	v.turnAway(&refusal)
}
