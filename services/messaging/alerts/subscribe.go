package alerts

import (
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/messaging/core"
)

const (
	maxSubscriptions = 20
	authSecretBytes  = 16
)

func (s *Service) pushSubscribe(ctx context.Context, c core.Caller, in wire.PushSubscribeRequest) (wire.PushAnswer, error) {
	host, err := s.checkURL("endpoint", &in.Endpoint)
	if err != nil {
		return wire.PushAnswer{}, err
	}
	if err := checkPushKeys(&in.Keys); err != nil {
		return wire.PushAnswer{}, err
	}
	all, err := s.readBrowsers(ctx, c)
	if err != nil {
		return wire.PushAnswer{}, err
	}
	row, isSubscribed := all.find("")
	if !isSubscribed && len(all.subscriptions) >= maxSubscriptions {
		return wire.PushAnswer{}, api.Errorf(http.StatusBadRequest,
			"%d browsers get your alerts already. Turn them off in one of those first.", maxSubscriptions)
	}
	if !isSubscribed {
		row.settings = settings{Name: all.caller.Name, Format: pushFormat, Level: wire.AlertEverything, IncludeText: true}
	}
	wanted, err := row.withPushOptions(in.PushOptions)
	if err != nil {
		return wire.PushAnswer{}, err
	}
	address := secrets{URL: in.Endpoint, Keys: in.Keys}
	if stored, _ := s.open(row); stored == address && wanted == row.settings && *row.GrantID == c.Grant {
		return wire.PushAnswer{Subscription: all.show(row), Effect: api.Effect{Unchanged: true}}, nil
	}

	row = destination{AccountID: c.Account, settings: wanted, Host: host, BrowserID: &all.caller.Browser, GrantID: &c.Grant}
	saved, err := postgres.InTx(ctx, s.db, func(tx pgx.Tx) (destination, error) { return s.saveSubscription(ctx, tx, row, address) })
	if err != nil {
		return wire.PushAnswer{}, err
	}
	if !isSubscribed {
		audit.Note(ctx, "Turned on a browser's alerts", saved.Name)
	}
	return wire.PushAnswer{Subscription: all.show(saved)}, nil
}

// checkPushKeys refuses keys that nothing could be encrypted to, and drops their padding.
func checkPushKeys(keys *wire.PushKeys) error {
	refusal := api.Invalid("keys", "Send the `p256dh` and `auth` of the browser's subscription, in base64url.")
	keys.P256DH, keys.Auth = strings.TrimRight(keys.P256DH, "="), strings.TrimRight(keys.Auth, "=")
	point, err := base64.RawURLEncoding.DecodeString(keys.P256DH)
	if err != nil {
		return refusal
	}
	if _, err := ecdh.P256().NewPublicKey(point); err != nil {
		return refusal
	}
	auth, err := base64.RawURLEncoding.DecodeString(keys.Auth)
	if err != nil {
		return refusal
	}
	if len(auth) != authSecretBytes {
		return refusal
	}
	keys.P256DH, keys.Auth = base64.RawURLEncoding.EncodeToString(point), base64.RawURLEncoding.EncodeToString(auth)
	return nil
}

// saveSubscription gives an endpoint to one sign-in. Any other that had it, of this account or another, loses it with its queued alerts.
func (s *Service) saveSubscription(ctx context.Context, tx pgx.Tx, row destination, address secrets) (destination, error) {
	hash := secret.Hash(address.URL)
	err := postgres.Exec(ctx, tx, "wait for other subscribers", `
		SELECT take_turn(@browser), take_turn(encode(@hash, 'hex'))`,
		postgres.Args{"browser": row.BrowserID, "hash": hash})
	if err != nil {
		return destination{}, err
	}
	// A browser's subscription keeps its id, and with it its queued alerts, when its endpoint changes.
	id, err := postgres.Value[string](ctx, tx, "free an endpoint", `
		WITH freed AS (DELETE FROM destinations WHERE endpoint_hash = @hash AND browser_id <> @browser)
		SELECT coalesce((SELECT id FROM destinations WHERE browser_id = @browser), @new_id)`,
		postgres.Args{"browser": row.BrowserID, "hash": hash, "new_id": secret.NewID("push_")})
	if err != nil {
		return destination{}, err
	}
	sealed, err := s.seal(id, address)
	if err != nil {
		return destination{}, err
	}
	return postgres.Row[destination](ctx, tx, "save a subscription", `
		INSERT INTO destinations (id, account_id, format, name, host, level, include_text, sealed, browser_id, grant_id, endpoint_hash)
		VALUES (@id, @account, 'push', @name, @host, @level, @include_text, @sealed, @browser, @grant, @hash)
		ON CONFLICT (id) DO UPDATE SET
			host = @host, level = @level, include_text = @include_text, sealed = @sealed, grant_id = @grant, endpoint_hash = @hash,
			failures = 0, failing_since = NULL, retry_after = NULL
		RETURNING *`,
		postgres.Args{
			"id": id, "account": row.AccountID, "name": row.Name, "host": row.Host, "level": row.Level, "include_text": row.IncludeText,
			"sealed": sealed, "browser": row.BrowserID, "grant": row.GrantID, "hash": hash,
		})
}
