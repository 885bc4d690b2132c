package handlers

import (
	"context"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Settings shows the interrupt policy, the account, and all that can act as it.
func Settings(ctx context.Context, r *Request) (views.Page, error) {
	data := views.SettingsData{Zone: r.Zone, Theme: r.Theme, Origin: r.OwnOrigin}
	err := inParallel(
		func() (err error) {
			data.AccountOutage, err = tolerateOutage(r.loadMessagingSettings(ctx, &data))
			return err
		},
		func() (err error) {
			data.GrantOutage, err = tolerateOutage(r.loadSignIns(ctx, &data))
			return err
		},
	)
	if err != nil {
		return views.Page{}, err
	}
	page := views.Page{
		Title:   "Settings",
		Section: views.Settings,
		Body:    views.SettingsPage(data),
		Partial: data.AccountOutage != "" || data.GrantOutage != "",
		Watch:   views.EventsOfKind(api.EventAudit, messaging.EventChannel),
	}
	if asked := data.Policy.Asked; asked != nil {
		page.Watch = append(page.Watch, activityOf(asked.ID))
	}
	if data.AccountOutage != "" {
		// The policy has a form, which no update can bring.
		page.Shape = "no-policy"
	}
	return page, nil
}

func (r *Request) loadSignIns(ctx context.Context, data *views.SettingsData) error {
	return inParallel(
		func() (err error) {
			data.Grants, err = identity.Grants.Do(ctx, r.Identity, api.None{})
			return err
		},
		func() (err error) {
			data.Ways, err = identity.WaysIn.Do(ctx, r.Identity, api.None{})
			return err
		},
	)
}

func (r *Request) loadMessagingSettings(ctx context.Context, data *views.SettingsData) error {
	return inParallel(
		func() (err error) {
			data.Policy, err = r.loadPolicy(ctx)
			return err
		},
		func() error {
			list, err := messaging.Block.Do(ctx, r.Messaging, messaging.BlockRequest{})
			if err != nil {
				return err
			}
			data.Blocked = list.Blocked
			return nil
		},
		func() error {
			summary, err := r.Summary()
			if err != nil {
				return err
			}
			data.Account = summary.Account
			return nil
		},
	)
}

// SettingsUnblock takes a sender's messages again.
func SettingsUnblock(ctx context.Context, r *Request) (Outcome, error) {
	sender := r.Posted.Get("participant")
	if sender == "" {
		return Outcome{}, api.Invalid("participant", "Say whom to unblock.")
	}
	unblocked, err := messaging.Block.Do(ctx, r.Messaging, messaging.BlockRequest{Participant: sender, Lift: true})
	if err != nil {
		return Outcome{}, err
	}
	return stayOnSettings(doneOrAlready(unblocked.Effect, "Unblocked", "That sender was not blocked")), nil
}

// SettingsExport passes on the messaging service's export of the account as it arrives.
func SettingsExport(ctx context.Context, r *Request) (File, error) {
	export, err := messaging.Export.Open(ctx, r.Messaging, messaging.Acting{})
	if err != nil {
		return File{}, err
	}
	return relayedFile(r.exportName("account")+".json", export), nil
}

// settingsDialog changes one setting. Its title is also its button's label.
func (r *Request) settingsDialog(title, explanation string, initial url.Values, fields ...ui.Field) views.Page {
	fields[0].Autofocus = true
	return dialog(views.Settings, title, views.SettingsForm(r.form(initial), explanation, title, fields...))
}

// stayOnSettings follows an action that the settings page shows by itself.
func stayOnSettings(toast string) Outcome {
	return Outcome{To: string(views.Settings), Toast: toast, Stay: true}
}
