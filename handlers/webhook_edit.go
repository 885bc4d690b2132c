package handlers

import (
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// WebhookEditForm shows a webhook for editing.
func WebhookEditForm(ctx context.Context, r *Request) (views.Page, error) {
	webhook, err := r.loadWebhook(ctx)
	if err != nil {
		return views.Page{}, err
	}
	form := views.WebhookEditForm(r.editForm(webhook.Fields()), webhook)
	return dialog(views.WebhookSection(webhook), "Edit “"+webhook.Name+"”", form), nil
}

// WebhookEdit saves the fields that were edited.
func WebhookEdit(ctx context.Context, r *Request) (Outcome, error) {
	options := messaging.WebhookOptions{
		URL:         strings.TrimSpace(r.Posted.Get("url")),
		Name:        edited[string](r, "name").Value,
		Format:      edited[messaging.WebhookFormat](r, "format").Value,
		Level:       edited[messaging.AlertLevel](r, "level").Value,
		IncludeText: editedAs(r, "include_text", func(text string) *bool { return new(isTicked(text)) }).Value,
	}
	// A new receiver gets no text that the form did not show it would, whatever has been saved meanwhile.
	if options.URL != "" && !isTicked(r.Posted.Get("include_text")) {
		options.IncludeText = new(false)
	}
	in := messaging.WebhookSetRequest{WebhookRequest: r.addressedWebhook(), WebhookOptions: options, Expected: r.expectedVersions()}
	saved, err := messaging.WebhookSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if saved.Secret != "" {
		return showWebhookSecret("Its new secret", messaging.WebhookAnswer{Webhook: saved.Webhook, Secret: saved.Secret}), nil
	}
	return r.stayOnWebhook(doneOrAlready(saved.Effect, "Saved the webhook", "Nothing changed in the webhook")), nil
}

// WebhookSetPaused pauses or resumes a webhook.
func WebhookSetPaused(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.WebhookSetRequest{WebhookRequest: r.addressedWebhook(), Paused: r.postedSwitch("paused")}
	saved, err := messaging.WebhookSet.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if views.IsSending(saved.Webhook) {
		return r.stayOnWebhook(doneOrAlready(saved.Effect, "The webhook is sending again", "The webhook was sending already")), nil
	}
	return r.stayOnWebhook(doneOrAlready(saved.Effect, "The webhook is paused", "The webhook was paused already")), nil
}

// WebhookDeleteForm asks before a webhook is deleted.
func WebhookDeleteForm(ctx context.Context, r *Request) (views.Page, error) {
	if api.HasStatus(r.Refusal, http.StatusNotFound) {
		return dialog(views.Settings, "Nothing to delete", views.WebhookGone(r.form(nil))), nil
	}
	webhook, err := r.loadWebhook(ctx)
	if err != nil {
		return views.Page{}, err
	}
	return dialog(views.WebhookSection(webhook), "Delete “"+webhook.Name+"”?", views.WebhookDeleteForm(r.form(nil), webhook)), nil
}

// WebhookDelete deletes a webhook, and goes to the page that listed it.
func WebhookDelete(ctx context.Context, r *Request) (Outcome, error) {
	webhook, err := r.loadWebhook(ctx)
	if api.HasStatus(err, http.StatusNotFound) {
		return Outcome{}, api.Errorf(http.StatusNotFound, "You have no such webhook. It may have been deleted already.")
	}
	if err != nil {
		return Outcome{}, err
	}
	effect, err := messaging.WebhookDelete.Do(ctx, r.Messaging, r.addressedWebhook())
	if err != nil {
		return Outcome{}, err
	}
	toast := doneOrAlready(effect, "The webhook is deleted", "The webhook was deleted already")
	return Outcome{To: views.WebhookListPath(webhook), Toast: toast}, nil
}
