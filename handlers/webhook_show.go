package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/views"
)

// WebhookShow shows a webhook and its delivery log.
func WebhookShow(ctx context.Context, r *Request) (views.Page, error) {
	log, err := messaging.WebhookLog.Do(ctx, r.Messaging, r.addressedWebhook())
	if err != nil {
		return views.Page{}, err
	}
	data := views.WebhookShowData{AttemptLog: log, Owner: "Alerts"}
	if log.Webhook.Participant != "" {
		agent, err := r.loadAgent(ctx, log.Webhook.Participant)
		if err != nil {
			return views.Page{}, err
		}
		data.Owner = agent.Handle
	}
	return views.Page{
		Title:   log.Webhook.Name,
		Section: views.WebhookSection(log.Webhook),
		Body:    views.WebhookShowPage(data),
		Watch:   alertEvents,
	}, nil
}

// WebhookTest sends a webhook a test, and says how that went.
func WebhookTest(ctx context.Context, r *Request) (Outcome, error) {
	attempt, err := messaging.WebhookTest.Do(ctx, r.Messaging, r.addressedWebhook())
	if err != nil {
		return Outcome{}, err
	}
	toast := "The test failed: the server could not reach that address"
	switch attempt.Outcome {
	case messaging.Delivered:
		toast = "The test was delivered: it answered " + views.StatusWords(attempt.Status)
	case messaging.Rejected:
		toast = "The test failed: it answered " + views.StatusWords(attempt.Status)
	}
	return r.stayOnWebhook(toast), nil
}

func (r *Request) addressedWebhook() messaging.WebhookRequest {
	return messaging.WebhookRequest{Webhook: r.Param("webhook")}
}

func (r *Request) loadWebhook(ctx context.Context) (messaging.Webhook, error) {
	log, err := messaging.WebhookLog.Do(ctx, r.Messaging, r.addressedWebhook())
	if err != nil {
		return messaging.Webhook{}, err
	}
	return log.Webhook, nil
}

// stayOnWebhook follows an action that a webhook's page, and its row on another, show by themselves.
func (r *Request) stayOnWebhook(toast string) Outcome {
	return Outcome{To: views.Webhooks.Path(r.Param("webhook")), Toast: toast, Stay: true}
}
