package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyRotation guides the replacing of a key. The address names the new one once it is made.
func KeyRotation(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.agent(ctx, r.Param("agent"))
	return r.rotationPage(agent, r.Query.Get("new"), ""), err
}

// KeyRotate makes the new key.
func KeyRotate(ctx context.Context, r *Request) (Outcome, error) {
	made, err := r.registerKey(ctx, messaging.RegisterRequest{Attach: r.Param("agent")})
	return Outcome{Show: new(r.rotationPage(made.Participant, made.Listener, made.Secret))}, err
}

func (r *Request) rotationPage(agent messaging.Record, newKey, secret string) views.Page {
	rotation, values := views.Rotation{Agent: agent, Secret: secret}, once()
	for _, key := range agent.ServedBy {
		switch key.ID {
		case r.Param("key"):
			rotation.Old = &key
			values.Set("label", key.Label)
		case newKey:
			rotation.New = &key
		}
	}
	rotation.Form = r.form(values)
	return views.Page{
		Title: "Rotate a key", Section: views.Keys, Body: views.RotationPage(rotation),
		Stream: views.WithQuery(r.Path, url.Values{"new": {newKey}}), Watch: []api.Event{{Kind: messaging.EventActivity, ID: agent.ID}},
	}
}
