package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentCreateForm asks for a new agent's name.
func AgentCreateForm(_ context.Context, r *Request) (views.Page, error) {
	summary, err := r.Summary()
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.Agents, "New agent", views.AgentCreateForm(r.form(newClientID()), summary.Account.Handle)), nil
}

// AgentCreate creates an agent with its first key, and shows that key's secret.
func AgentCreate(ctx context.Context, r *Request) (Outcome, error) {
	created, err := r.registerKey(ctx, messaging.RegisterRequest{
		Kind:    messaging.Standing,
		Name:    r.Posted.Get("name"),
		Profile: messaging.Profile{Title: r.Posted.Get("title")},
	})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Show: new(dialog(views.Agents, "Your agent is ready", views.KeyCreated(created, r.Origin)))}, nil
}
