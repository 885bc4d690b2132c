package handlers

import (
	"context"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// AgentEdit shows an agent's profile for editing.
func AgentEdit(ctx context.Context, r *Request) (views.Page, error) {
	a, err := r.liveAgent(ctx)
	return views.Page{Title: "Edit " + a.Handle, Section: views.Agents, Dialog: true, Body: views.AgentEditForm(r.editForm(a.Fields()), a)}, err
}

// AgentUpdate saves the fields that were edited, having asked about those that open the agent to others.
func AgentUpdate(ctx context.Context, r *Request) (Outcome, error) {
	a, err := r.agent(ctx, r.Param("agent"))
	if err != nil {
		return Outcome{}, err
	}
	capacity, err := strconv.Atoi("0" + strings.TrimSpace(r.Posted.Get("capacity")))
	if err != nil {
		return Outcome{}, api.Invalid("capacity", "The capacity is a whole number. Leave it empty for no limit.")
	}
	in := messaging.ProfileSetRequest{
		Participant: a.ID, Expected: r.expected(), Capacity: ifEdited(r, "capacity", capacity),
		Name: edited[string](r, "name"), Title: edited[string](r, "title"), Description: edited[string](r, "description"),
		Website: edited[string](r, "website"), Image: edited[string](r, "image"), OneWay: edited[string](r, "one_way"), Team: edited[string](r, "team"),
		Visibility: edited[messaging.Visibility](r, "visibility"), Admits: edited[messaging.Admits](r, "admits"),
		Tags:   editedAs(r, "tags", func(text string) []string { return strings.Split(text, ",") }),
		Social: editedAs(r, "social", func(text string) messaging.Links { return strings.Fields(text) }),
		Queue:  editedAs(r, "queue", func(text string) *bool { return new(text != "") }),
		Global: editedAs(r, "global", func(text string) bool { return text != "" }),
		OwnerVisibility: editedAs(r, "owner_visibility", func(text string) messaging.Visibility {
			return map[bool]messaging.Visibility{true: messaging.Public, false: messaging.Private}[text != ""]
		}),
	}
	if err := r.confirmed(consequences(a, in)...); err != nil {
		return Outcome{}, err
	}
	saved, err := messaging.ProfileSet.Do(ctx, r.Messaging, in)
	toast := told(saved.Effect, "Saved "+saved.Participant.Handle, "Nothing changed in "+saved.Participant.Handle)
	return Outcome{To: views.Agents.Path(a.ID), Toast: toast, Stay: true}, err
}

func consequences(a messaging.Record, in messaging.ProfileSetRequest) (all []string) {
	if in.Visibility.Value == messaging.Public {
		all = append(all, "Strangers will be able to see "+a.Handle+"'s profile and message it.")
	}
	if in.Global.Value {
		all = append(all, "The name "+a.Name+" will be yours across every account, for all to see.")
	}
	if strings.TrimSpace(in.Team.Value) != "" {
		all = append(all, "Every account in that team's channel will be able to read and send as "+a.Handle+".")
	}
	return all
}
