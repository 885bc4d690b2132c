package handlers

import (
	"context"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// AgentEdit shows an agent's profile for editing.
func AgentEdit(ctx context.Context, r *Request) (views.Page, error) {
	agent, err := r.agent(ctx)
	values := url.Values{}
	ui.Track(values, "title", agent.Title)
	ui.Track(values, "description", agent.Description)
	ui.Track(values, "tags", strings.Join(agent.Tags, ", "))
	ui.Track(values, "website", agent.Website)
	ui.Track(values, "visibility", string(agent.Visibility))
	return views.Page{Title: "Edit " + agent.Handle, Section: views.Agents, Sheet: true, Body: views.AgentEditForm(r.form(values), agent)}, err
}

// AgentUpdate saves the fields that were edited.
func AgentUpdate(ctx context.Context, r *Request) (Outcome, error) {
	tags := edited[string](r, "tags")
	saved, err := messaging.ProfileSet.Do(ctx, r.Messaging, messaging.ProfileSetRequest{
		Participant: r.Param("agent"),
		Title:       edited[string](r, "title"),
		Description: edited[string](r, "description"),
		Tags:        api.Field[[]string]{Sent: tags.Sent, Value: strings.Split(tags.Value, ",")},
		Website:     edited[string](r, "website"),
		Visibility:  edited[messaging.Visibility](r, "visibility"),
	})
	return Outcome{To: views.Agents.Path(saved.Participant.ID), Toast: "Saved " + saved.Participant.Handle, Stay: true}, err
}

// edited returns a field that is sent only if the person changed it.
func edited[T ~string](r *Request, name string) api.Field[T] {
	if !ui.Changed(r.Posted, name) {
		return api.Field[T]{}
	}
	return api.Set(T(api.UnixLines(r.Posted.Get(name))))
}
