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
	newest, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Order: messaging.ByNewest, Brief: true, Paging: api.Paging{Limit: 1}})
	return views.Page{
		Title: "Connect", Section: views.Connect, Watch: views.Any(api.EventAudit),
		Body: views.ConnectPage(views.ConnectData{Origin: r.Origin, ProjectsOrigin: r.ProjectsOrigin, Apps: grants.Apps, Newest: newest.Participants}),
	}, err
}
