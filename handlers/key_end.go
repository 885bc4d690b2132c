package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// KeyEndAsk asks before a key is ended.
func KeyEndAsk(ctx context.Context, r *Request) (views.Page, error) {
	endings, err := r.endings(ctx, r.routeKey())
	return views.Page{Title: "End this key?", Section: views.Keys, Dialog: true, Body: views.KeysEndForm(r.form(nil), endings, views.Agents.Path(r.Param("agent")), "End key", nil)}, err
}

// KeysEndAsk asks before the picked keys are ended.
func KeysEndAsk(ctx context.Context, r *Request) (views.Page, error) {
	endings, err := r.endings(ctx, r.picked()...)
	label := "End " + ui.Count(len(r.picked()), "key")
	return views.Page{Title: label + "?", Section: views.Keys, Dialog: true, Body: views.KeysEndForm(r.form(nil), endings, string(views.Keys), label, r.picked())}, err
}

// KeyEnd ends one key.
func KeyEnd(ctx context.Context, r *Request) (Outcome, error) {
	ended, err := r.endKeys(ctx, r.routeKey())
	toast := told(api.Effect{Unchanged: ended == 0}, "The key has ended", "That key had ended already")
	return Outcome{To: views.Agents.Path(r.Param("agent")), Toast: toast, Stay: true}, err
}

// KeysEnd ends the picked keys.
func KeysEnd(ctx context.Context, r *Request) (Outcome, error) {
	ended, err := r.endKeys(ctx, r.picked()...)
	toast := "Ended " + ui.Count(ended, "key")
	if already := len(r.picked()) - ended; already > 0 {
		toast += ". " + ui.Number(already) + " had ended already"
	}
	toast = told(api.Effect{Unchanged: ended == 0}, toast, "Those keys had ended already")
	return Outcome{To: string(views.Keys), Toast: toast, Stay: true}, err
}

// routeKey is the key that the address names, written as a pick is: its agent's id, a hyphen, and its own.
func (r *Request) routeKey() string { return r.Param("agent") + "-" + r.Param("key") }

var errTooManyKeys = api.Invalid("pick", "End at most %d keys at a time.", pageSize)

// endings loads the keys that still work, by agent.
func (r *Request) endings(ctx context.Context, keys ...string) (endings []views.Ending, err error) {
	if len(keys) > pageSize {
		return nil, errTooManyKeys
	}
	for _, key := range keys {
		agent, _, _ := strings.Cut(key, "-")
		if slices.ContainsFunc(endings, func(e views.Ending) bool { return e.Agent.ID == agent }) {
			continue
		}
		e := views.Ending{}
		if e.Agent, err = r.agent(ctx, agent); err != nil {
			return nil, err
		}
		e.Keys = slices.DeleteFunc(slices.Clone(e.Agent.ServedBy), func(l messaging.Listener) bool { return !slices.Contains(keys, agent+"-"+l.ID) })
		if len(e.Keys) > 0 {
			endings = append(endings, e)
		}
	}
	if len(keys) > 0 && endings == nil {
		err = messaging.ErrListenerNotFound.New("That has been ended already.")
	}
	return endings, err
}

// endKeys counts those that it ends. It passes over a key that has ended already, so after a failure the same form finishes the rest.
func (r *Request) endKeys(ctx context.Context, keys ...string) (ended int, err error) {
	if len(keys) > pageSize {
		return 0, errTooManyKeys
	}
	for _, key := range keys {
		agent, id, _ := strings.Cut(key, "-")
		out, err := messaging.End.Do(ctx, r.Messaging, messaging.EndRequest{Participant: agent, Listener: api.Set(id)})
		if err != nil {
			return ended, err
		}
		if !out.Unchanged {
			ended++
		}
	}
	return ended, nil
}
