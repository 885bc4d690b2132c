package handlers

import (
	"context"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// KeyEndAsk asks before a key is ended.
func KeyEndAsk(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.agent(ctx)
	if err != nil {
		return views.Page{}, err
	}
	i := slices.IndexFunc(agent.ServedBy, func(l messaging.Listener) bool { return l.ID == r.Param("key") })
	if i < 0 {
		return views.Page{}, messaging.ErrListenerNotFound.New("This key no longer serves %s.", agent.Handle)
	}
	return views.Page{Title: "End this key?", Section: views.Keys, Sheet: true, Body: views.KeyEndForm(r.form(nil), agent, agent.ServedBy[i])}, nil
}

// KeyEnd ends one key. A repeat finds it done.
func KeyEnd(ctx context.Context, r *Request) (Outcome, error) {
	_, err := messaging.End.Do(ctx, r.Messaging, messaging.EndRequest{Participant: r.Param("agent"), Listener: api.Set(r.Param("key"))})
	if messaging.ErrListenerNotFound.Is(err) {
		err = nil
	}
	return Outcome{To: views.Agents.Path(r.Param("agent")), Toast: "The key has ended", Stay: true}, err
}
