package handlers

import (
	"context"
	"net/http"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// SettingsSetPasswordForm asks for a new password, or for a first one beside passkeys.
func SettingsSetPasswordForm(ctx context.Context, r *Request) (views.Page, error) {
	const explanation = "Every other browser and every connected app will be signed out. Personal tokens and agents' keys keep working."
	ways, err := identity.WaysIn.Do(ctx, r.Identity, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	chosen := ui.Field{Name: "password", Label: "New password", Type: "password", Required: true, Autocomplete: "new-password"}
	if !ways.HasPassword && len(ways.Passkeys) > 0 {
		return r.afterRecentSignIn(ctx, string(views.Settings), r.settingsDialog("Add password", explanation, nil, chosen))
	}
	current := ui.Field{Name: "current", Label: "Current password", Type: "password", Required: true, Autocomplete: "current-password"}
	return r.settingsDialog("Change password", explanation, nil, current, chosen), nil
}

// SettingsSetPassword changes the password.
func SettingsSetPassword(ctx context.Context, r *Request) (Outcome, error) {
	in := identity.PasswordRequest{Current: r.Posted.Get("current"), Password: r.Posted.Get("password")}
	effect, err := identity.PasswordSet.Do(ctx, r.Identity, in)
	if err != nil {
		return Outcome{}, err
	}
	done := "Your password is changed"
	if in.Current == "" {
		done = "Your password is added"
	}
	return stayOnSettings(doneOrAlready(effect, done, "That is your password already")), nil
}

// FactorRemoveForm asks before a passkey or the authenticator app is removed.
func FactorRemoveForm(ctx context.Context, r *Request) (views.Page, error) {
	ways, err := identity.WaysIn.Do(ctx, r.Identity, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	id := r.Param("factor")
	i := slices.IndexFunc(ways.Passkeys, func(passkey identity.Factor) bool { return passkey.ID == id })
	var title, effect string
	switch {
	case i >= 0:
		title = "Remove the passkey “" + ways.Passkeys[i].Name + "”?"
		if !ways.HasPassword && len(ways.Passkeys) == 1 {
			const why = "Not yet: this is your only way to sign in. Add another passkey or a password first."
			return dialog(views.Settings, title, views.NothingToDo(why, nil, string(views.Settings))), nil
		}
		effect = "It will no longer sign you in. A browser that it signed in stays so until you sign that out."
	case ways.Authenticator != nil && ways.Authenticator.ID == id:
		title, effect = "Remove the authenticator app?", "Your password alone will sign you in again, and your recovery codes end."
	default:
		return views.Page{}, api.Errorf(http.StatusNotFound, "That has been removed already.")
	}
	form := views.ConfirmForm(r.form(nil), effect, string(views.Settings), ui.Button{Label: "Remove", Weight: ui.Destructive})
	return r.afterRecentSignIn(ctx, string(views.Settings), dialog(views.Settings, title, form))
}

// FactorRemove removes it.
func FactorRemove(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := identity.FactorRemove.Do(ctx, r.Identity, identity.FactorRequest{ID: r.Param("factor")})
	if err != nil {
		return Outcome{}, err
	}
	return stayOnSettings(doneOrAlready(effect, "Removed", "That had been removed already")), nil
}

// ResetCancel ends a reset link that its owner did not ask for.
func ResetCancel(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := identity.ResetCancel.Do(ctx, r.Identity, api.None{})
	if err != nil {
		return Outcome{}, err
	}
	return stayOnSettings(doneOrAlready(effect, "The reset link no longer works", "No reset link was open")), nil
}
