package handlers

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// Settings shows the interrupt policy, the account, and all that can act as it.
func Settings(ctx context.Context, r *Request) (views.Page, error) {
	d := views.SettingsData{Zone: r.Zone, Theme: r.Theme}
	err := together(
		func() (err error) {
			d.AccountTrouble, err = spare(r.messagingSettings(ctx, &d))
			return err
		},
		func() (err error) {
			d.Grants, err = identity.Grants.Do(ctx, r.Identity, api.None{})
			d.GrantTrouble, err = spare(err)
			return err
		},
	)
	page := views.Page{
		Title: "Settings", Section: views.Settings, Body: views.SettingsPage(d), Partial: d.AccountTrouble+d.GrantTrouble != "",
		Watch: views.Any(api.EventAudit, messaging.EventChannel),
	}
	if d.AccountTrouble != "" {
		// The policy has a form, which no update can bring.
		page.Shape = "no-policy"
	}
	return page, err
}

func (r *Request) messagingSettings(ctx context.Context, d *views.SettingsData) error {
	return together(
		func() (err error) {
			d.Policy, err = r.policy(ctx)
			return err
		},
		func() error {
			list, err := messaging.Block.Do(ctx, r.Messaging, messaging.BlockRequest{})
			d.Blocked = list.Blocked
			return err
		},
		func() error {
			summary, err := r.Summary()
			d.Account = summary.Account
			return err
		},
	)
}

func (r *Request) policy(ctx context.Context) (d views.PolicyData, err error) {
	if d.Policy, err = messaging.InterruptPolicy.Do(ctx, r.Messaging, messaging.PolicyRequest{}); err != nil {
		return d, err
	}
	sessions, err := messaging.Participants.Do(ctx, r.Messaging, messaging.ParticipantsRequest{Kind: messaging.Session, Order: messaging.ByActivity, Brief: true, Paging: api.Paging{Limit: exportBatch}})
	d.Sessions, d.Form = sessions.Participants, ui.NewForm("", r.Query, nil)
	if err != nil || len(d.Sessions) == 0 {
		return d, err
	}
	in := messaging.PreviewRequest{Session: r.Query.Get("session"), Sender: r.Query.Get("sender")}
	d.Preview, err = messaging.PolicyPreview.Do(ctx, r.Messaging, in)
	if d.Asked = err == nil && in.Sender != ""; api.HasStatus(err, http.StatusNotFound) || api.HasStatus(err, http.StatusBadRequest) {
		d.Form = ui.NewForm("", r.Query, err)
		d.Preview, err = messaging.PolicyPreview.Do(ctx, r.Messaging, messaging.PreviewRequest{})
	}
	return d, err
}

// PolicySet turns waking for mentions on or off.
func PolicySet(ctx context.Context, r *Request) (Outcome, error) {
	policy, err := messaging.InterruptPolicy.Do(ctx, r.Messaging, messaging.PolicyRequest{Mentions: r.switched("mentions")})
	toast := told(policy.Effect, "Mentions no longer wake your sessions", "Mentions were off already")
	if policy.Mentions {
		toast = told(policy.Effect, "Mentions now wake your sessions", "Mentions were on already")
	}
	return Outcome{To: string(views.Settings), Toast: toast, Stay: true}, err
}

// switched is where a switch was put, or nil if the form was another's.
func (r *Request) switched(name string) *bool {
	if !r.Posted.Has(name) {
		return nil
	}
	return new(r.Posted.Get(name) == "true")
}
