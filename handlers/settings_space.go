package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// SettingsSpace shows what the account's messages take, and whose they are.
func SettingsSpace(ctx context.Context, r *Request) (views.Page, error) {
	space, err := messaging.SpaceUsed.Do(ctx, r.Messaging, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	return views.Page{
		Title: "Space", Section: views.Settings, Body: views.SettingsSpacePage(space), Watch: views.EventsOfKind(messaging.EventSpace),
	}, nil
}
