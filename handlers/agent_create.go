package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentNew asks for a new agent's name.
func AgentNew(_ context.Context, r *Request) (views.Page, error) {
	summary, err := r.Summary()
	return views.Page{Title: "New agent", Section: views.Agents, Dialog: true, Body: views.AgentNewForm(r.form(once()), summary.Account.Handle)}, err
}

// AgentCreate makes an agent with its first key.
func AgentCreate(ctx context.Context, r *Request) (Outcome, error) {
	return r.makeKey(ctx, "Your agent is ready", messaging.RegisterRequest{
		Kind: messaging.Standing, Name: r.Posted.Get("name"),
		Profile: messaging.Profile{Title: r.Posted.Get("title")},
	})
}
