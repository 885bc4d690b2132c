package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyCreateForm asks for a new key's label.
func KeyCreateForm(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.loadAgentToChange(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.Agents, "New key", views.KeyCreateForm(r.form(newClientID()), agent)), nil
}

// KeyCreate adds a key to an agent, and shows its secret.
func KeyCreate(ctx context.Context, r *Request) (Outcome, error) {
	created, err := r.registerKey(ctx, messaging.RegisterRequest{Attach: r.Param("agent")})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Show: new(dialog(views.Agents, "Your new key", views.KeyCreated(created, r.Origin)))}, nil
}

// registerKey creates a program's key, with the form's label.
func (r *Request) registerKey(ctx context.Context, in messaging.RegisterRequest) (messaging.Registration, error) {
	in.ProgramSecret = true
	in.Label = r.Posted.Get("label")
	in.ClientID = r.Posted.Get("client_id")
	return messaging.Register.Do(ctx, r.Messaging, in)
}
