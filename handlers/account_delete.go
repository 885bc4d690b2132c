package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/views"
)

// AccountDeleteForm says what deleting the account would do, and asks for its handle and password.
func AccountDeleteForm(ctx context.Context, r *Request) (views.Page, error) {
	deletion, err := identity.DeletionPreview.Do(ctx, r.Identity, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	page := dialog(views.Settings, "Delete the account "+deletion.Handle+"?", views.AccountDeleteForm(r.form(nil), deletion))
	if deletion.HasPassword {
		return page, nil
	}
	return r.afterRecentSignIn(ctx, string(views.YourData), page)
}

// AccountDelete deletes the account, which signs this browser out.
func AccountDelete(ctx context.Context, r *Request) (Outcome, error) {
	in := identity.DeleteRequest{Handle: r.Posted.Get("handle"), Current: r.Posted.Get("current")}
	if _, err := identity.AccountDelete.Do(ctx, r.Identity, in); err != nil {
		return Outcome{}, err
	}
	if err := r.Store.DeleteAccount(ctx, r.Account); err != nil {
		return Outcome{}, err
	}
	return Outcome{To: views.AccountDeletedPath}, nil
}
