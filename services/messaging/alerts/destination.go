package alerts

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
)

// pushFormat marks a destination that is a browser's subscription, and no webhook.
const pushFormat wire.WebhookFormat = "push"

// destination is a row of that table.
type destination struct {
	ID, AccountID string
	settings
	Host       string
	Sealed     []byte
	CreatedAt  time.Time
	ClientID   *string
	RotationID string

	LastSent                 *time.Time
	Failures                 int
	FailingSince, RetryAfter *time.Time

	BrowserID, GrantID *string
	EndpointHash       []byte

	ParticipantID *string
	NoticeDue     bool
	NoticeJob     *int64
}

// settings is what a destination's owner can change, besides its URL.
type settings struct {
	Name        string
	Format      wire.WebhookFormat
	Level       wire.AlertLevel
	IncludeText bool
	// Paused is "", wire.WebhookPaused or wire.WebhookFailed.
	Paused wire.WebhookState
}

func (d destination) isPush() bool   { return d.Format == pushFormat }
func (d destination) isAgents() bool { return d.ParticipantID != nil }

func (s *Service) open(d destination) (secrets, bool) {
	return unseal[secrets](s.cipher, d.ID, d.Sealed)
}

// saveSettings returns the destination as it then is.
func saveSettings(ctx context.Context, db postgres.DB, id string, to settings) (destination, error) {
	return postgres.Row[destination](ctx, db, "save a destination's settings", `
		UPDATE destinations SET name = @name, format = @format, level = @level, include_text = @include_text, paused = @paused
		WHERE id = @id RETURNING *`,
		postgres.Args{
			"id": id, "name": to.Name, "format": to.Format, "level": to.Level, "include_text": to.IncludeText, "paused": to.Paused,
		})
}

func deleteDestinations(ctx context.Context, db postgres.DB, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	return postgres.Exec(ctx, db, "delete destinations", `DELETE FROM destinations WHERE id = ANY (@ids)`, postgres.Args{"ids": ids})
}

// setLevel leaves level as it is if none was asked for.
func setLevel(asked wire.AlertLevel, level *wire.AlertLevel) error {
	if asked == "" {
		return nil
	}
	if err := check.OneOf("level", &asked, wire.AlertEverything, wire.AlertUrgent); err != nil {
		return err
	}
	*level = asked
	return nil
}

// checkURL tidies a URL and returns its host. No refusal repeats the URL, which may be a secret.
func (s *Service) checkURL(field string, typed *string) (string, error) {
	*typed = strings.TrimSpace(*typed)
	if len(*typed) > wire.MaxAlertURL {
		return "", api.Invalid(field, "The address may have %d characters at most.", wire.MaxAlertURL)
	}
	parsed, err := s.config.Outbound.CheckURL(*typed)
	if errors.Is(err, outbound.ErrNotPublic) {
		return "", api.Invalid(field,
			"That address is not on the public internet. Whoever runs this server can allow its network with --outbound-allow.")
	}
	if errors.Is(err, outbound.ErrPlainHTTP) {
		return "", api.Invalid(field, "Use https://. Plain http:// is only for networks that the server's --outbound-allow names.")
	}
	if err != nil {
		return "", api.Invalid(field, "Write a whole address, which starts with https://.")
	}
	return parsed.Host, nil
}

func cleanID(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }
