package alerts

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// rotationOverlap is how long the old secret signs too, so that the receiver can be changed without a gap.
const rotationOverlap = 24 * time.Hour

func lockWebhook(ctx context.Context, tx pgx.Tx, account, id string) (destination, error) {
	found, err := postgres.Row[destination](ctx, tx, "lock a webhook", `
		SELECT * FROM destinations WHERE id = @id AND account_id = @account AND format <> 'push' FOR NO KEY UPDATE`,
		postgres.Args{"id": cleanID(id), "account": account})
	return found, postgres.IfMissing(err, errNoWebhook)
}

func (s *Service) webhookSet(ctx context.Context, c core.Caller, in wire.WebhookSetRequest) (wire.WebhookEdited, error) {
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.WebhookEdited, error) {
		before, err := lockWebhook(ctx, tx, c.Account, in.Webhook)
		if err != nil {
			return wire.WebhookEdited{}, err
		}
		wanted, err := before.withOptions(in.WebhookOptions)
		if err != nil {
			return wire.WebhookEdited{}, err
		}
		moved, newSecret, err := s.setURL(ctx, tx, before, in.URL)
		if err != nil {
			return wire.WebhookEdited{}, err
		}
		wanted.Paused = pausedAfter(before.Paused, in.Paused, moved)
		edited, err := in.Expected.Check(wire.ErrStale, before.fields(), wanted.fields())
		if err != nil {
			return wire.WebhookEdited{}, err
		}
		edited.Unchanged = wanted == before.settings && !moved
		if edited.Unchanged {
			return wire.WebhookEdited{Webhook: s.showWebhook(before), Edited: edited}, nil
		}
		if wanted.Paused == "" && (moved || before.Paused != "") {
			if err := startAfresh(ctx, tx, before.ID); err != nil {
				return wire.WebhookEdited{}, err
			}
		}
		after, err := saveSettings(ctx, tx, before.ID, wanted)
		if err != nil {
			return wire.WebhookEdited{}, err
		}
		audit.Note(ctx, describeChange(before.settings, wanted, moved), after.Name)
		return wire.WebhookEdited{Webhook: s.showWebhook(after), Secret: newSecret, Edited: edited}, nil
	})
}

func (to settings) fields() api.Fields {
	return wire.Webhook{Name: to.Name, Format: to.Format, Level: to.Level, IncludeText: to.IncludeText}.Fields()
}

// pausedAfter lets a new URL resume a webhook that had failed.
func pausedAfter(before wire.WebhookState, asked *bool, moved bool) wire.WebhookState {
	switch {
	case asked != nil && *asked:
		return wire.WebhookPaused
	case asked != nil, moved && before == wire.WebhookFailed:
		return ""
	}
	return before
}

func describeChange(before, after settings, moved bool) string {
	switch {
	case moved:
		return "Changed a webhook's URL"
	case after.IncludeText && !before.IncludeText:
		return "Let a webhook carry text"
	case after.Paused != before.Paused && after.Paused == "":
		return "Resumed a webhook"
	case after.Paused != before.Paused:
		return "Paused a webhook"
	}
	return "Changed a webhook"
}

// setURL reports whether the URL is a new one. A webhook whose secret was lost gets another, which it returns.
func (s *Service) setURL(ctx context.Context, tx pgx.Tx, webhook destination, typed string) (moved bool, newSecret string, err error) {
	if strings.TrimSpace(typed) == "" {
		return false, "", nil
	}
	webhook.Host, err = s.checkURL("url", &typed)
	if err != nil {
		return false, "", err
	}
	opened, isReadable := s.open(webhook)
	if opened.URL == typed {
		return false, "", nil
	}
	if !isReadable {
		newSecret = newSigningSecret()
		opened.Secret = newSecret
	}
	opened.URL = typed
	if err := s.saveSecrets(ctx, tx, webhook, opened); err != nil {
		return false, "", err
	}
	return true, newSecret, nil
}

func (s *Service) saveSecrets(ctx context.Context, tx pgx.Tx, webhook destination, opened secrets) error {
	sealed, err := s.seal(webhook.ID, opened)
	if err != nil {
		return err
	}
	return postgres.Exec(ctx, tx, "save a webhook's secrets", `
		UPDATE destinations SET sealed = @sealed, host = @host, rotation_id = @rotation WHERE id = @id`,
		postgres.Args{"id": webhook.ID, "sealed": sealed, "host": webhook.Host, "rotation": webhook.RotationID})
}

// startAfresh forgets a webhook's failures, and has what failed tried again now. An agent's is told at once what waits.
func startAfresh(ctx context.Context, tx pgx.Tx, id string) error {
	return postgres.Exec(ctx, tx, "forget a webhook's failures", `
		WITH retried AS (
			UPDATE river_job SET state = 'available', scheduled_at = now()
			WHERE state IN ('retryable', 'scheduled') AND args ->> 'destination' = @id
		)
		UPDATE destinations SET
			failures = 0, failing_since = NULL, retry_after = NULL, notice_job = NULL, notice_due = participant_id IS NOT NULL
		WHERE id = @id`,
		postgres.Args{"id": id})
}

func (s *Service) webhookRotate(ctx context.Context, c core.Caller, in wire.WebhookRotateRequest) (wire.WebhookAnswer, error) {
	if err := check.Line("client_id", &in.ClientID, wire.MaxClientID); err != nil {
		return wire.WebhookAnswer{}, err
	}
	return postgres.InTx(ctx, s.db, func(tx pgx.Tx) (wire.WebhookAnswer, error) {
		webhook, err := lockWebhook(ctx, tx, c.Account, in.Webhook)
		if err != nil {
			return wire.WebhookAnswer{}, err
		}
		if in.ClientID != "" && in.ClientID == webhook.RotationID {
			return wire.WebhookAnswer{Webhook: s.showWebhook(webhook), Effect: api.Effect{Unchanged: true}}, nil
		}
		opened, isReadable := s.open(webhook)
		if !isReadable {
			return wire.WebhookAnswer{}, errNeedsURL
		}
		webhook.RotationID = in.ClientID
		opened.OldSecret, opened.OldUntil = opened.Secret, time.Now().Add(rotationOverlap)
		opened.Secret = newSigningSecret()
		if err := s.saveSecrets(ctx, tx, webhook, opened); err != nil {
			return wire.WebhookAnswer{}, err
		}
		audit.Note(ctx, "Rotated a webhook's secret", webhook.Name)
		return wire.WebhookAnswer{Webhook: s.showWebhook(webhook), Secret: opened.Secret}, nil
	})
}
