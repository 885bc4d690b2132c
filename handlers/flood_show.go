package handlers

import (
	"context"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// FloodShow lists what a message's account has said lately, so that all of it can be removed at once.
func FloodShow(ctx context.Context, r *Request) (views.Page, error) {
	message, _, err := r.loadAddressedMessage(ctx)
	if err != nil {
		return views.Page{}, err
	}
	window := floodWindow(r.Query.Get("last"), r.Now.Sub(message.At))
	since := r.Now.Add(-window.Length).UTC().Format(time.RFC3339)
	in := messaging.DossierRequest{Channel: message.Channel, Message: message.ID, Since: since}
	dossier, err := messaging.GetDossier.Do(ctx, r.Messaging, in)
	if err != nil {
		return views.Page{}, err
	}
	return views.Page{
		Title:   "Recent messages",
		Section: views.Moderation,
		Body:    views.FloodShowPage(views.FloodShowData{Dossier: dossier, Window: window.Value, Since: since}),
		Watch:   []api.Event{messagesIn(message.Channel)},
	}, nil
}

// floodWindow is the one that was chosen, or else the shortest that holds a message of this age.
func floodWindow(chosen string, messageAge time.Duration) views.RemovalLength {
	for _, window := range views.FloodWindows {
		if window.Value == chosen {
			return window
		}
	}
	for _, window := range views.FloodWindows {
		if messageAge <= window.Length {
			return window
		}
	}
	return views.FloodWindows[len(views.FloodWindows)-1]
}
