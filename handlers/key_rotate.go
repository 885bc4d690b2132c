package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyRotateForm guides the replacing of a key, from wherever it has got to.
func KeyRotateForm(ctx context.Context, r *Request) (views.Page, error) {
	rotation, err := r.loadRotation(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return rotationPage(rotation), nil
}

// KeyRotate creates the new key, unless that has been done already.
func KeyRotate(ctx context.Context, r *Request) (Outcome, error) {
	rotation, err := r.loadRotation(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if rotation.New != nil || rotation.Old == nil {
		return Outcome{To: r.Path}, nil
	}
	created, err := r.registerKey(ctx, messaging.RegisterRequest{Attach: r.Param("agent")})
	if err != nil {
		return Outcome{}, err
	}
	// The secret exists only in this answer, so it is shown even if the rotation cannot be recorded.
	_ = r.Store.KeepRotation(ctx, r.Account, rotation.Old.ID, created.Listener)
	rotation.New = findKey(created.Participant, created.Listener)
	rotation.Secret = created.Secret
	return Outcome{Show: new(rotationPage(rotation))}, nil
}

func (r *Request) loadRotation(ctx context.Context) (views.KeyRotateData, error) {
	agent, err := r.loadAgent(ctx, r.Param("agent"))
	if err != nil {
		return views.KeyRotateData{}, err
	}
	newKeyID, err := r.Store.Rotation(ctx, r.Account, r.Param("key"))
	if err != nil {
		return views.KeyRotateData{}, err
	}
	rotation := views.KeyRotateData{Agent: agent, Old: findKey(agent, r.Param("key")), New: findKey(agent, newKeyID)}
	initial := newClientID()
	if rotation.Old != nil {
		initial.Set("label", rotation.Old.Label)
	}
	rotation.Form = r.form(initial)
	return rotation, nil
}

// findKey returns nil for a key that has ended.
func findKey(agent messaging.Record, id string) *messaging.Listener {
	for _, key := range agent.ServedBy {
		if key.ID == id {
			return &key
		}
	}
	return nil
}

func rotationPage(rotation views.KeyRotateData) views.Page {
	return views.Page{
		Title:   "Rotate a key",
		Section: views.Keys,
		Body:    views.KeyRotateForm(rotation),
		Watch:   []api.Event{activityOf(rotation.Agent.ID)},
	}
}
