package handlers

import (
	"context"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyRotation guides the replacing of a key, from wherever it has got to.
func KeyRotation(ctx context.Context, r *Request) (views.Page, error) {
	rotation, err := r.rotation(ctx)
	return rotationPage(rotation), err
}

// KeyRotate makes the new key, unless it is made already.
func KeyRotate(ctx context.Context, r *Request) (Outcome, error) {
	rotation, err := r.rotation(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if rotation.New != nil || rotation.Old == nil {
		return Outcome{To: r.Path}, nil
	}
	made, err := r.registerKey(ctx, messaging.RegisterRequest{Attach: r.Param("agent")})
	if err != nil {
		return Outcome{}, err
	}
	// The secret exists only in this answer, so it is shown even if the rotation cannot be recorded.
	_ = r.Store.KeepRotation(ctx, r.Account, rotation.Old.ID, made.Listener)
	rotation.New, rotation.Secret = findKey(made.Participant, made.Listener), made.Secret
	return Outcome{Show: new(rotationPage(rotation))}, nil
}

func (r *Request) rotation(ctx context.Context) (views.Rotation, error) {
	agent, err := r.agent(ctx, r.Param("agent"))
	if err != nil {
		return views.Rotation{}, err
	}
	newKey, err := r.Store.Rotation(ctx, r.Account, r.Param("key"))
	if err != nil {
		return views.Rotation{}, fmt.Errorf("read the rotation: %w", err)
	}
	rotation := views.Rotation{Agent: agent, Old: findKey(agent, r.Param("key")), New: findKey(agent, newKey)}
	values := once()
	if rotation.Old != nil {
		values.Set("label", rotation.Old.Label)
	}
	rotation.Form = r.form(values)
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

func rotationPage(rotation views.Rotation) views.Page {
	watch := []api.Event{{Kind: messaging.EventActivity, ID: rotation.Agent.ID}}
	return views.Page{Title: "Rotate a key", Section: views.Keys, Body: views.RotationPage(rotation), Watch: watch}
}
