package handlers

import (
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// WebhookCreateForm asks for a new webhook: the person's, or that of the agent that the address names.
func WebhookCreateForm(ctx context.Context, r *Request) (views.Page, error) {
	blank := messaging.Webhook{Participant: r.Param("agent")}
	title := "New webhook"
	if blank.Participant != "" {
		agent, err := r.loadAgentToChange(ctx)
		if err != nil {
			return views.Page{}, err
		}
		title += " for " + agent.Handle
	}
	return dialog(views.WebhookSection(blank), title, views.WebhookCreateForm(r.form(newClientID()), blank)), nil
}

// WebhookCreate creates a webhook, and shows its secret.
func WebhookCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.WebhookCreateRequest{
		ClientID: r.Posted.Get("client_id"),
		WebhookOptions: messaging.WebhookOptions{
			Name:        r.Posted.Get("name"),
			URL:         strings.TrimSpace(r.Posted.Get("url")),
			Format:      messaging.WebhookFormat(r.Posted.Get("format")),
			Level:       messaging.AlertLevel(r.Posted.Get("level")),
			IncludeText: new(isTicked(r.Posted.Get("include_text"))),
		},
	}
	if id := r.Param("agent"); id != "" {
		agent, err := r.loadAgent(ctx, id)
		if err != nil {
			return Outcome{}, err
		}
		in.Participant = agent.ID
	}
	created, err := messaging.WebhookCreate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if created.Secret == "" {
		const repeated = "This form has already created a webhook, whose secret was shown once. If you missed it, rotate it."
		return Outcome{}, messaging.ErrAlreadyDone.New(repeated)
	}
	return showWebhookSecret("Your new webhook", created), nil
}

// WebhookRotateForm asks before a webhook's secret is replaced.
func WebhookRotateForm(ctx context.Context, r *Request) (views.Page, error) {
	webhook, err := r.loadWebhook(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Rotate the secret of “" + webhook.Name + "”?"
	return dialog(views.WebhookSection(webhook), title, views.WebhookRotateForm(r.form(newClientID()), webhook)), nil
}

// WebhookRotate gives a webhook a new secret, and shows it.
func WebhookRotate(ctx context.Context, r *Request) (Outcome, error) {
	in := messaging.WebhookRotateRequest{WebhookRequest: r.addressedWebhook(), ClientID: r.Posted.Get("client_id")}
	rotated, err := messaging.WebhookRotate.Do(ctx, r.Messaging, in)
	if err != nil {
		return Outcome{}, err
	}
	if rotated.Secret == "" {
		const repeated = "This form has already rotated the secret, which was shown once. If you missed it, rotate it again."
		return Outcome{}, messaging.ErrAlreadyDone.New(repeated)
	}
	return showWebhookSecret("Its new secret", rotated), nil
}

func showWebhookSecret(title string, answer messaging.WebhookAnswer) Outcome {
	return Outcome{Show: new(dialog(views.WebhookSection(answer.Webhook), title, views.WebhookSecret(answer)))}
}
