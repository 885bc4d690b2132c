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

// TokenNew asks for a personal token's label.
func TokenNew(_ context.Context, r *Request) (views.Page, error) {
	return r.settingSheet("Create token", "A personal token can do all that you can, in both services, until you revoke it. An AI tool needs none: it signs in by itself, with less.",
		once(), ui.Field{Name: "label", Label: "Label", Required: true, Placeholder: "deploy script"}), nil
}

// TokenCreate makes a personal token, and shows it.
func TokenCreate(ctx context.Context, r *Request) (Outcome, error) {
	made, err := identity.TokenCreate.Do(ctx, r.Identity, identity.TokenRequest{Label: r.Posted.Get("label"), ClientID: r.Posted.Get("client_id")})
	return Outcome{Show: &views.Page{Title: "Your new token", Section: views.Settings, Dialog: true, Body: views.TokenShown(made.Token)}}, err
}

// RevokeAsk asks before an app, a token or a browser is ended.
func RevokeAsk(ctx context.Context, r *Request) (views.Page, error) {
	all, err := identity.Grants.Do(ctx, r.Identity, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	for _, sort := range []struct {
		grants       []identity.Grant
		verb, effect string
	}{
		{all.Apps, "Disconnect", "It will be refused from its next call, and must ask you again to come back."},
		{all.Tokens, "Revoke", "It will be refused from its next call, and its open project invitations end. This cannot be undone."},
		{all.Browsers, "Sign out", "It will have to sign in again."},
	} {
		if i := slices.IndexFunc(sort.grants, func(g identity.Grant) bool { return g.ID == r.Param("grant") }); i >= 0 {
			keys, err := identity.KeysOf.Do(ctx, r.Identity, identity.GrantRequest{ID: r.Param("grant")})
			return views.Page{
				Title: sort.verb + " “" + sort.grants[i].Name + "”?", Section: views.Settings, Dialog: true,
				Body: views.RevokeForm(r.form(nil), sort.effect, sort.verb, keys),
			}, err
		}
	}
	return views.Page{}, api.Errorf(http.StatusNotFound, "That has been ended already.")
}

// Revoke ends an app, a token or a browser.
func Revoke(ctx context.Context, r *Request) (Outcome, error) {
	in := identity.RevokeRequest{ID: r.Param("grant"), KeepKeys: r.Posted.Get("keep_keys") == "true"}
	revoked, err := identity.Revoke.Do(ctx, r.Identity, in)
	done := "It can no longer act as you"
	if revoked.KeysEnded > 0 {
		done += ", and " + ui.Count(revoked.KeysEnded, "key") + " ended with it"
	}
	return Outcome{To: string(views.Settings), Toast: told(revoked.Effect, done, "That had been ended already"), Stay: true}, err
}
