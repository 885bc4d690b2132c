package alerts

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

// newSigningSecret is in the form that Standard Webhooks' libraries read.
func newSigningSecret() string {
	var random [32]byte
	_, _ = rand.Read(random[:])
	return "whsec_" + base64.StdEncoding.EncodeToString(random[:])
}

// withOptions returns a webhook's settings after a request's changes.
func (d destination) withOptions(in wire.WebhookOptions) (settings, error) {
	to := d.settings
	if err := check.Line("name", &in.Name, wire.MaxLabel); err != nil {
		return settings{}, err
	}
	if in.Name != "" {
		to.Name = in.Name
	}
	if in.Format != "" {
		if err := check.OneOf("format", &in.Format, wire.StandardFormat, wire.SlackFormat, wire.NtfyFormat); err != nil {
			return settings{}, err
		}
		to.Format = in.Format
	}
	if err := setLevel(in.Level, &to.Level); err != nil {
		return settings{}, err
	}
	if in.IncludeText != nil {
		to.IncludeText = *in.IncludeText
	}
	switch {
	case d.isAgents() && to.Format != wire.StandardFormat:
		return settings{}, api.Invalid("format", "An agent's webhook has the standard format.")
	case d.isAgents() && to.Level != wire.AlertEverything:
		return settings{}, api.Invalid("level", "An agent's webhook is told of every message that would wake it.")
	}
	return to, nil
}

func (s *Service) webhookCreate(ctx context.Context, c core.Caller, in wire.WebhookCreateRequest) (wire.WebhookAnswer, error) {
	if err := check.Line("client_id", &in.ClientID, wire.MaxClientID); err != nil {
		return wire.WebhookAnswer{}, err
	}
	row := destination{ID: secret.NewID("wh_"), AccountID: c.Account}
	var agent core.Participant
	if in.Participant != "" {
		var err error
		agent, err = findAgent(ctx, s.db, c.Account, in.Participant)
		if err != nil {
			return wire.WebhookAnswer{}, err
		}
		row.ParticipantID = &agent.ID
	}
	host, err := s.checkURL("url", &in.URL)
	if err != nil {
		return wire.WebhookAnswer{}, err
	}
	row.Host, row.settings = host, settings{Name: cut(host, wire.MaxLabel), Format: wire.StandardFormat, Level: wire.AlertEverything}
	row.settings, err = row.withOptions(in.WebhookOptions)
	if err != nil {
		return wire.WebhookAnswer{}, err
	}
	signingSecret := newSigningSecret()
	row.Sealed, err = s.seal(row.ID, secrets{URL: in.URL, Secret: signingSecret})
	if err != nil {
		return wire.WebhookAnswer{}, err
	}

	stored, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (destination, error) { return insertWebhook(ctx, tx, row, in.ClientID) })
	if postgres.Violates(err, "destinations_agent") {
		return wire.WebhookAnswer{}, wire.ErrAlreadyDone.New("%s has a webhook already. Change or delete that one.", agent.Handle)
	}
	if err != nil {
		return wire.WebhookAnswer{}, err
	}
	if stored.ID != row.ID {
		return wire.WebhookAnswer{Webhook: s.showWebhook(stored), Effect: api.Effect{Unchanged: true}}, nil
	}
	if stored.isAgents() {
		audit.Note(ctx, "Gave an agent a webhook", agent.Handle+": "+stored.Name)
	} else {
		audit.Note(ctx, "Created a webhook", stored.Name)
	}
	return wire.WebhookAnswer{Webhook: s.showWebhook(stored), Secret: signingSecret}, nil
}

func findAgent(ctx context.Context, db postgres.DB, account, name string) (core.Participant, error) {
	agent, err := core.FindOwn(ctx, db, account, "participant", name)
	if err != nil {
		return core.Participant{}, err
	}
	if agent.Ended {
		return core.Participant{}, wire.ErrParticipantNotFound.New("%s has ended.", agent.Handle).At("participant")
	}
	if agent.Kind != wire.Standing {
		return core.Participant{}, api.Invalid("participant", "Only an agent can have a webhook, and %s is not one.", agent.Handle)
	}
	return agent, nil
}

// insertWebhook returns the new webhook, or the one that its client id has created already. An agent's is told at once what waits.
func insertWebhook(ctx context.Context, tx pgx.Tx, row destination, clientID string) (destination, error) {
	err := postgres.Exec(ctx, tx, "wait for the account's other new webhooks", `SELECT take_turn('webhooks of ' || @account)`,
		postgres.Args{"account": row.AccountID})
	if err != nil {
		return destination{}, err
	}
	earlier, err := postgres.Row[destination](ctx, tx, "find an earlier webhook", `
		SELECT * FROM destinations WHERE account_id = @account AND client_id = @client_id`,
		postgres.Args{"account": row.AccountID, "client_id": clientID})
	if !postgres.Missing(err) {
		return earlier, err
	}
	stored, err := postgres.Row[destination](ctx, tx, "create a webhook", `
		INSERT INTO destinations (id, account_id, format, name, host, level, include_text, sealed, client_id, participant_id, notice_due)
		SELECT @id, @account, @format, @name, @host, @level, @include_text, @sealed, nullif(@client_id, ''), @agent, @is_agents
		WHERE @is_agents
			OR (SELECT count(*) FROM destinations WHERE account_id = @account AND participant_id IS NULL AND format <> 'push') < @most
		RETURNING *`,
		postgres.Args{
			"id": row.ID, "account": row.AccountID, "format": row.Format, "name": row.Name, "host": row.Host, "level": row.Level,
			"include_text": row.IncludeText, "sealed": row.Sealed, "client_id": clientID,
			"agent": row.ParticipantID, "is_agents": row.isAgents(), "most": wire.MaxWebhooks,
		})
	tooMany := api.Errorf(http.StatusBadRequest, "You may have %d webhooks at most. Delete one first.", wire.MaxWebhooks)
	return stored, postgres.IfMissing(err, tooMany)
}
