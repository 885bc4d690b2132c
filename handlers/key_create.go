package handlers

import (
	"context"
	"crypto/rand"
	"net/url"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyNew asks for a new key's label.
func KeyNew(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.liveAgent(ctx)
	return views.Page{Title: "New key", Section: views.Agents, Dialog: true, Body: views.KeyNewForm(r.form(once()), agent)}, err
}

// KeyCreate adds a key to an agent.
func KeyCreate(ctx context.Context, r *Request) (Outcome, error) {
	return r.makeKey(ctx, "Your new key", messaging.RegisterRequest{Attach: r.Param("agent")})
}

// once gives a form an id, by which the service knows a double click or a resend from a second request.
func once() url.Values { return url.Values{"client_id": {rand.Text()}} }

// registerKey makes a program's key, with the form's label.
func (r *Request) registerKey(ctx context.Context, in messaging.RegisterRequest) (messaging.Registration, error) {
	in.ProgramSecret, in.Label, in.ClientID = true, r.Posted.Get("label"), r.Posted.Get("client_id")
	return messaging.Register.Do(ctx, r.Messaging, in)
}

// makeKey makes one and shows its secret.
func (r *Request) makeKey(ctx context.Context, title string, in messaging.RegisterRequest) (Outcome, error) {
	made, err := r.registerKey(ctx, in)
	return Outcome{Show: &views.Page{Title: title, Section: views.Agents, Dialog: true, Body: views.KeyShown(made, r.Origin)}}, err
}
