package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// Connect gives the lines that connect each tool, and shows when one arrives.
func Connect(ctx context.Context, r *Request) (views.Page, error) {
	grants, err := identity.Grants.Do(ctx, r.Identity, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	in := messaging.ParticipantsRequest{Order: messaging.ByNewest, Brief: true, Paging: api.Paging{Limit: 1}}
	newest, err := messaging.Participants.Do(ctx, r.Messaging, in)
	if err != nil {
		return views.Page{}, err
	}
	data := views.ConnectData{
		Origin:         r.Origin,
		ProjectsOrigin: r.ProjectsOrigin,
		PluginOrigin:   r.PluginOrigin(),
		Apps:           grants.Apps,
		Newest:         newest.Participants,
	}
	return views.Page{
		Title:   "Connect",
		Section: views.Connect,
		Body:    views.ConnectPage(data),
		Watch:   views.EventsOfKind(api.EventAudit),
	}, nil
}
