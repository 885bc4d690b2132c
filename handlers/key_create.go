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
	agent, err := r.agent(ctx)
	return views.Page{Title: "New key", Section: views.Agents, Sheet: true, Body: views.KeyNewForm(r.form(once()), agent)}, err
}

// KeyCreate adds a key to an agent.
func KeyCreate(ctx context.Context, r *Request) (Outcome, error) {
	return r.makeKey(ctx, "Your new key", messaging.RegisterRequest{Attach: r.Param("agent")})
}

// once gives a form an id, by which the service knows a double click or a resend from a second request.
func once() url.Values { return url.Values{"client_id": {rand.Text()}} }

// makeKey registers a program's key, and shows its secret.
func (r *Request) makeKey(ctx context.Context, title string, in messaging.RegisterRequest) (Outcome, error) {
	in.ProgramSecret, in.Label, in.ClientID = true, r.Posted.Get("label"), r.Posted.Get("client_id")
	made, err := messaging.Register.Do(ctx, r.Messaging, in)
	return Outcome{Show: &views.Page{Title: title, Section: views.Agents, Sheet: true, Body: views.KeyShown(made, r.Origin)}}, err
}
