package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

var errTooManyKeys = api.Invalid("pick", "End at most %d keys at a time.", pageSize)

// KeyEndForm asks before a key is ended.
func KeyEndForm(ctx context.Context, r *Request) (views.Page, error) {
	agents, err := r.loadKeysToEnd(ctx, r.addressedKey())
	if err != nil {
		return views.Page{}, err
	}
	back := views.Agents.Path(r.Param("agent"))
	return dialog(views.Keys, "End this key?", views.KeyEndForm(r.form(nil), agents, back, "End key", nil)), nil
}

// KeyEnd ends one key.
func KeyEnd(ctx context.Context, r *Request) (Outcome, error) {
	ended, err := r.endKeys(ctx, r.addressedKey())
	if err != nil {
		return Outcome{}, err
	}
	toast := "The key has ended"
	if ended == 0 {
		toast = "That key had ended already"
	}
	return Outcome{To: views.Agents.Path(r.Param("agent")), Toast: toast, Stay: true}, nil
}

// KeyBulkEndForm asks before the selected keys are ended.
func KeyBulkEndForm(ctx context.Context, r *Request) (views.Page, error) {
	selected := r.selectedRows()
	agents, err := r.loadKeysToEnd(ctx, selected...)
	if err != nil {
		return views.Page{}, err
	}
	label := "End " + ui.Count(len(selected), "key")
	return dialog(views.Keys, label+"?", views.KeyEndForm(r.form(nil), agents, string(views.Keys), label, selected)), nil
}

// KeyBulkEnd ends the selected keys.
func KeyBulkEnd(ctx context.Context, r *Request) (Outcome, error) {
	selected := r.selectedRows()
	ended, err := r.endKeys(ctx, selected...)
	if err != nil {
		return Outcome{}, err
	}
	toast := "Ended " + ui.Count(ended, "key")
	switch already := len(selected) - ended; {
	case ended == 0:
		toast = "Those keys had ended already"
	case already > 0:
		toast += ". " + ui.Number(already) + " had ended already"
	}
	return Outcome{To: string(views.Keys), Toast: toast, Stay: true}, nil
}

// addressedKey is the key that the address names, written as a selected row is.
func (r *Request) addressedKey() string {
	return views.FormatKeyRef(r.Param("agent"), r.Param("key"))
}

// loadKeysToEnd loads those of the keys that still work, by agent.
func (r *Request) loadKeysToEnd(ctx context.Context, refs ...string) ([]views.AgentKeys, error) {
	if len(refs) > pageSize {
		return nil, errTooManyKeys
	}
	var byAgent []views.AgentKeys
	for _, ref := range refs {
		agentID, _ := views.ParseKeyRef(ref)
		if slices.ContainsFunc(byAgent, func(loaded views.AgentKeys) bool { return loaded.Agent.ID == agentID }) {
			continue
		}
		agent, err := r.loadAgent(ctx, agentID)
		if err != nil {
			return nil, err
		}
		var keys []messaging.Listener
		for _, key := range agent.ServedBy {
			if slices.Contains(refs, views.FormatKeyRef(agentID, key.ID)) {
				keys = append(keys, key)
			}
		}
		if len(keys) > 0 {
			byAgent = append(byAgent, views.AgentKeys{Agent: agent, Keys: keys})
		}
	}
	if len(refs) > 0 && len(byAgent) == 0 {
		return nil, messaging.ErrListenerNotFound.New("That has been ended already.")
	}
	return byAgent, nil
}

// endKeys counts those that it ends. It passes over a key that has ended already, so after a failure the same form finishes the rest.
func (r *Request) endKeys(ctx context.Context, refs ...string) (int, error) {
	if len(refs) > pageSize {
		return 0, errTooManyKeys
	}
	ended := 0
	for _, ref := range refs {
		agentID, keyID := views.ParseKeyRef(ref)
		out, err := messaging.End.Do(ctx, r.Messaging, messaging.EndRequest{Participant: agentID, Listener: api.Set(keyID)})
		if err != nil {
			return 0, err
		}
		if !out.Unchanged {
			ended++
		}
	}
	return ended, nil
}
