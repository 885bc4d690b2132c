package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// Settings shows the interrupt policy.
func Settings(ctx context.Context, r *Request) (views.Page, error) {
	policy, err := messaging.InterruptPolicy.Do(ctx, r.Messaging, messaging.PolicyRequest{})
	return views.Page{Title: "Settings", Section: views.Settings, Body: views.SettingsPage(policy), Watch: views.Any(messaging.EventAccount)}, err
}

// PolicySet turns waking for mentions on or off.
func PolicySet(ctx context.Context, r *Request) (Outcome, error) {
	policy, err := messaging.InterruptPolicy.Do(ctx, r.Messaging, messaging.PolicyRequest{Mentions: new(r.Posted.Get("mentions") == "true")})
	toast := "Mentions no longer wake your sessions"
	if policy.Mentions {
		toast = "Mentions now wake your sessions"
	}
	return Outcome{To: string(views.Settings), Toast: toast, Stay: true}, err
}
