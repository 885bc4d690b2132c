package handlers

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

func (r *Request) settingSheet(title, text string, values url.Values, fields ...ui.Field) views.Page {
	fields[0].Autofocus = true
	return views.Page{Title: title, Section: views.Settings, Dialog: true, Body: views.SettingForm(r.form(values), text, title, fields...)}
}

// setAccount changes settings, and says so in words that are made from the account as it now is.
func (r *Request) setAccount(ctx context.Context, in messaging.AccountSetRequest, state func(messaging.Account) string) (Outcome, error) {
	answer, err := messaging.AccountSet.Do(ctx, r.Messaging, in)
	now := state(answer.Account)
	return Outcome{To: string(views.Settings), Toast: told(answer.Effect, "Saved: "+now, "No change: "+now), Stay: true}, err
}

// ChoiceSet switches one of the account's two choices.
func ChoiceSet(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.AccountSetRequest{Unlisted: r.switched("unlisted"), Public: r.switched("public")}
	return r.setAccount(ctx, in, func(a messaging.Account) string {
		switch {
		case in.Unlisted != nil && a.Unlisted:
			return "your account is unlisted"
		case in.Unlisted != nil:
			return "your account is in the directory"
		case a.Public:
			return "your agents may join public channels"
		}
		return "your agents may not join public channels"
	})
}

// HandleEdit asks for a new handle.
func HandleEdit(_ context.Context, r *Request) (views.Page, error) {
	summary, err := r.Summary()
	return r.settingSheet("Change handle",
		"You will sign in with the new handle. Your agents, sessions, private channels and projects take it at once, "+
			"and messages to the old one fail. Nobody else can take the old one for 30 days.",
		url.Values{"handle": {summary.Account.Handle}}, ui.Field{Name: "handle", Label: "Handle", Mono: true, Required: true}), err
}

// HandleSet changes the handle, or sets the first with the two choices as they stand.
func HandleSet(ctx context.Context, r *Request) (Outcome, error) {
	summary, err := r.Summary()
	if err != nil {
		return Outcome{}, err
	}
	in := messaging.AccountSetRequest{Handle: r.Posted.Get("handle")}
	if in.Handle == "" {
		return Outcome{}, api.Invalid("handle", "Type the handle that you want.")
	}
	if a := summary.Account; a.Handle == "" {
		in.Unlisted, in.Public = &a.Unlisted, &a.Public
	}
	return r.setAccount(ctx, in, func(a messaging.Account) string { return "your handle is " + a.Handle })
}

// AnsweredByEdit asks which agent answers for the account.
func AnsweredByEdit(_ context.Context, r *Request) (views.Page, error) {
	summary, err := r.Summary()
	return r.settingSheet("Set who answers", "Messages to your account's handle go to this agent, and anyone with an account can then message it, even if it is private.",
		url.Values{"answered_by": {summary.Account.AnsweredBy}},
		ui.Field{Name: "answered_by", Label: "Agent", Mono: true, Placeholder: summary.Account.Handle + "/agent", Hint: "Leave it empty for none."}), err
}

// AnsweredBySet names that agent.
func AnsweredBySet(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.AccountSetRequest{AnsweredBy: api.Set(strings.TrimSpace(r.Posted.Get("answered_by")))}
	return r.setAccount(ctx, in, func(a messaging.Account) string { return cmp.Or(a.AnsweredBy, "no agent") + " answers for you" })
}

// PasswordEdit asks for a new password.
func PasswordEdit(_ context.Context, r *Request) (views.Page, error) {
	return r.settingSheet("Change password", "Every other browser and every connected app will be signed out. Personal tokens and agents' keys keep working.", nil,
		ui.Field{Name: "current", Label: "Current password", Type: "password", Required: true, Autocomplete: "current-password"},
		ui.Field{Name: "password", Label: "New password", Type: "password", Required: true, Autocomplete: "new-password"}), nil
}

// PasswordSet changes the password.
func PasswordSet(ctx context.Context, r *Request) (Outcome, error) {
	in := identity.PasswordRequest{Current: r.Posted.Get("current"), Password: r.Posted.Get("password")}
	effect, err := identity.PasswordSet.Do(ctx, r.Identity, in)
	toast := told(effect, "Your password is changed", "That is your password already")
	return Outcome{To: string(views.Settings), Toast: toast, Stay: true}, err
}

// ZoneEdit asks for a time zone.
func ZoneEdit(_ context.Context, r *Request) (views.Page, error) {
	return r.settingSheet("Set time zone", "Times, days and dates that you type are in this zone.", url.Values{"zone": {r.Zone}},
		ui.Field{
			Name: "zone", Label: "Time zone", Placeholder: "Europe/Berlin", Suggestions: zone.Suggestions(),
			Hint: "Leave it empty to follow each browser's own.",
		}), nil
}

// ZoneSet keeps the time zone.
func ZoneSet(ctx context.Context, r *Request) (Outcome, error) {
	name := strings.TrimSpace(r.Posted.Get("zone"))
	if name != "" {
		found, err := zone.Find("zone", name)
		if err != nil {
			return Outcome{}, err
		}
		name = found.String()
	}
	effect, err := r.Store.SetZone(ctx, r.Account, name)
	return Outcome{To: string(views.Settings), Toast: told(effect, "Time zone saved", "That is your time zone already")}, err
}
