package alerts

import (
	"context"
	"net/http"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

var (
	errNoWebhook = api.Errorf(http.StatusNotFound, "You have no webhook with that id. It may have been deleted.").At("webhook")
	errNeedsURL  = api.Invalid("url", "This webhook's URL was lost with the server's secret key. Give it its URL again.")
)

func findWebhook(ctx context.Context, db postgres.DB, account, id string) (destination, error) {
	found, err := postgres.Row[destination](ctx, db, "find a webhook", `
		SELECT * FROM destinations WHERE id = @id AND account_id = @account AND format <> 'push'`,
		postgres.Args{"id": cleanID(id), "account": account})
	return found, postgres.IfMissing(err, errNoWebhook)
}

func (s *Service) showWebhook(d destination) wire.Webhook {
	out := wire.Webhook{
		ID: d.ID, Name: d.Name, Host: d.Host, Format: d.Format, Level: d.Level, IncludeText: d.IncludeText,
		State: wire.WebhookActive, CreatedAt: d.CreatedAt, LastSent: d.LastSent,
	}
	if d.isAgents() {
		out.Participant = *d.ParticipantID
	}
	_, isReadable := s.open(d)
	switch {
	case !isReadable:
		out.State = wire.WebhookUnreadable
	case d.Paused != "":
		out.State = d.Paused
	case d.Failures > 0:
		out.State = wire.WebhookFailing
	}
	return out
}

func (s *Service) webhookList(ctx context.Context, c core.Caller, in wire.WebhooksRequest) (wire.WebhookList, error) {
	rows, err := s.readWebhooks(ctx, c.Account, in.Participant)
	if err != nil {
		return wire.WebhookList{}, err
	}
	out := wire.WebhookList{Webhooks: make([]wire.Webhook, len(rows))}
	for i, row := range rows {
		out.Webhooks[i] = s.showWebhook(row)
	}
	return out, nil
}

// readWebhooks returns an agent's webhook, or with "" the person's own.
func (s *Service) readWebhooks(ctx context.Context, account, participant string) ([]destination, error) {
	if participant == "" {
		return postgres.Rows[destination](ctx, s.db, "list a person's webhooks", `
			SELECT * FROM destinations WHERE account_id = @account AND participant_id IS NULL AND format <> 'push' ORDER BY id`,
			postgres.Args{"account": account})
	}
	agent, err := core.FindOwn(ctx, s.db, account, "participant", participant)
	if err != nil {
		return nil, err
	}
	return postgres.Rows[destination](ctx, s.db, "find an agent's webhook", `SELECT * FROM destinations WHERE participant_id = @agent`,
		postgres.Args{"agent": agent.ID})
}

func (s *Service) webhookDelete(ctx context.Context, c core.Caller, in wire.WebhookRequest) (api.Effect, error) {
	if cleanID(in.Webhook) == "" {
		return api.Effect{}, api.Invalid("webhook", "Name the webhook, by its id.")
	}
	name, err := postgres.Value[string](ctx, s.db, "delete a webhook", `
		DELETE FROM destinations WHERE id = @id AND account_id = @account AND format <> 'push' RETURNING name`,
		postgres.Args{"id": cleanID(in.Webhook), "account": c.Account})
	if postgres.Missing(err) {
		return api.Effect{Unchanged: true}, nil
	}
	if err != nil {
		return api.Effect{}, err
	}
	audit.Note(ctx, "Deleted a webhook", name)
	return api.Effect{}, nil
}

func (s *Service) webhookTest(ctx context.Context, c core.Caller, in wire.WebhookRequest) (wire.Attempt, error) {
	webhook, err := findWebhook(ctx, s.db, c.Account, in.Webhook)
	if err != nil {
		return wire.Attempt{}, err
	}
	if _, isReadable := s.open(webhook); !isReadable {
		return wire.Attempt{}, errNeedsURL
	}
	return s.sendTest(ctx, webhook)
}

func (s *Service) webhookLog(ctx context.Context, c core.Caller, in wire.WebhookRequest) (wire.AttemptLog, error) {
	webhook, err := findWebhook(ctx, s.db, c.Account, in.Webhook)
	if err != nil {
		return wire.AttemptLog{}, err
	}
	attempts, err := postgres.Rows[wire.Attempt](ctx, s.db, "read a webhook's log", `
		SELECT delivery, type, number, at, outcome, status, retry_at FROM delivery_attempts
		WHERE destination_id = @id ORDER BY at DESC LIMIT @limit`,
		postgres.Args{"id": webhook.ID, "limit": wire.MaxLogged})
	if err != nil {
		return wire.AttemptLog{}, err
	}
	return wire.AttemptLog{Webhook: s.showWebhook(webhook), Attempts: attempts}, nil
}
