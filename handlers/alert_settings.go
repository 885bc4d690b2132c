package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// alertEvents are the changes to devices, quiet hours, webhooks and their logs.
var alertEvents = views.EventsOfKind(messaging.EventAlerts)

// AlertSettings shows where and when the person is alerted.
func AlertSettings(ctx context.Context, r *Request) (views.Page, error) {
	var data views.AlertSettingsData
	err := inParallel(
		func() (err error) {
			data.Devices, err = messaging.PushList.Do(ctx, r.Messaging, api.None{})
			return err
		},
		func() (err error) {
			data.Quiet, err = messaging.QuietHoursSet.Do(ctx, r.Messaging, messaging.QuietHoursRequest{})
			return err
		},
		func() (err error) {
			data.Webhooks, err = messaging.Webhooks.Do(ctx, r.Messaging, messaging.WebhooksRequest{})
			return err
		},
	)
	if err != nil {
		return views.Page{}, err
	}
	return views.Page{Title: "Alerts", Section: views.Settings, Body: views.AlertSettingsPage(data), Watch: alertEvents}, nil
}

// stayOnAlerts follows an action that the page of alerts shows by itself.
func stayOnAlerts(toast string) Outcome {
	return Outcome{To: string(views.Alerts), Toast: toast, Stay: true}
}
