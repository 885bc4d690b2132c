package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	devicePagePath = "/device"
	deviceLife     = 10 * time.Minute
	pollInterval   = 2 * time.Second
)

var (
	notLetters  = regexp.MustCompile(`[^A-Z]`)
	errNoDevice = api.Invalid("user_code", "No device is waiting with that code. Check it, or start again on the device.")
)

func (s *oauthServer) DeviceAuthorization(ctx context.Context, r *op.ClientRequest[oidc.DeviceAuthorizationRequest]) (*op.Response, error) {
	audience, err := s.audienceOf(r.Form)
	if c, _ := r.Client.(client); c.dashboard {
		err = oidc.ErrUnauthorizedClient()
	}
	if err == nil {
		err = s.byAddress.Take(guard.Address(ctx))
	}
	if err != nil {
		return nil, protocolError(err)
	}
	userCode, err := op.NewUserCode([]rune(op.CharSetBase20), 8, 4)
	if err != nil {
		return nil, protocolError(err)
	}
	code, hash := secret.DeviceCode.New()
	_, err = s.db.Exec(ctx, `INSERT INTO devices (hash, user_code, client_id, audience, scopes, expires_at) VALUES ($1, $2, $3, $4, $5, now() + $6)`,
		hash, userCode, r.Client.GetID(), audience, knownScopes(r.Data.Scopes), deviceLife)
	page := s.config.Site.Origin + devicePagePath
	return op.NewResponse(&oidc.DeviceAuthorizationResponse{
		DeviceCode: code, UserCode: userCode, VerificationURI: page, VerificationURIComplete: page + "?" + url.Values{"user_code": {userCode}}.Encode(),
		ExpiresIn: int(deviceLife.Seconds()), Interval: int(pollInterval.Seconds()),
	}), protocolError(err)
}

// knownScopes keeps those of a request's scopes that mean something here.
func knownScopes(asked []string) []string {
	known := []string{oidc.ScopeOpenID, scopeRead, scopeWrite}
	return slices.DeleteFunc(known, func(scope string) bool { return !slices.Contains(asked, scope) })
}

// DeviceToken answers a poll. Once the owner has agreed, its code is a ticket like any other.
func (s *oauthServer) DeviceToken(ctx context.Context, r *op.ClientRequest[oidc.DeviceAccessTokenRequest]) (*op.Response, error) {
	var denied, expired, hasty bool
	err := s.db.QueryRow(ctx, `
		UPDATE devices d SET polled_at = now() FROM devices before
		WHERE d.hash = $1 AND d.client_id = $2 AND NOT d.allowed AND before.hash = d.hash
		RETURNING d.answered, d.expires_at < now(), coalesce(before.polled_at > now() - $3::interval, false)`,
		secret.Hash(r.Data.DeviceCode), r.Client.GetID(), pollInterval/2).Scan(&denied, &expired, &hasty)
	switch {
	case err != nil && postgres.IfMissing(err, nil) == nil:
		return s.trade(ctx, secret.DeviceCode, r.Data.DeviceCode, r.Client, r.Form, nil)
	case err != nil:
		return nil, protocolError(err)
	case denied:
		return nil, oidc.ErrAccessDenied()
	case expired:
		return nil, oidc.ErrExpiredDeviceCode()
	case hasty:
		return nil, oidc.ErrSlowDown()
	}
	return nil, oidc.ErrAuthorizationPending()
}

func (s *Service) deviceConsent(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx, query := r.Context(), r.URL.Query()
	// Only a signed-in person may try codes.
	b, err := s.requireSignIn(w, r)
	if b == nil {
		return screen{}, err
	}
	askForCode := func(refusal error) (screen, error) {
		return screen{"Connect a device", userCodeForm(ui.NewForm(devicePagePath, query, refusal))}, refusal
	}
	if !query.Has("user_code") {
		return askForCode(nil)
	}
	letters := notLetters.ReplaceAllString(strings.ToUpper(query.Get("user_code")), "")
	q := question{userCode: letters[:len(letters)/2] + "-" + letters[len(letters)/2:]}
	var clientID string
	var answered, allowed bool
	err = s.db.QueryRow(ctx, `
		SELECT client_id, audience, scopes, answered, allowed FROM devices
		WHERE user_code = $1 AND expires_at > now() AND (NOT answered OR answered_by = $2)`, q.userCode, b.id,
	).Scan(&clientID, &q.audience, &q.scopes, &answered, &allowed)
	if err != nil {
		return askForCode(postgres.IfMissing(err, errNoDevice))
	}
	if answered {
		return deviceOutcome(allowed), nil
	}
	if q.client, err = s.findClient(ctx, clientID); err != nil {
		return screen{}, err
	}
	return s.askOwner(w, r, q, func(b *browser, agreed *consent) (screen, error) {
		allowed, err := s.answerDevice(ctx, b, q.userCode, agreed)
		if err != nil {
			return screen{}, err
		}
		return deviceOutcome(allowed), nil
	})
}

// answerDevice lets a device in, or with nil refuses it. A browser that has answered already is told its first answer.
func (s *Service) answerDevice(ctx context.Context, b *browser, userCode string, agreed *consent) (allowed bool, err error) {
	err = postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		var hash []byte
		err := tx.QueryRow(ctx, `
			UPDATE devices SET answered = true, answered_by = $2, allowed = $3 WHERE user_code = $1 AND NOT answered AND expires_at > now()
			RETURNING hash, allowed`, userCode, b.id, agreed != nil).Scan(&hash, &allowed)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			err := tx.QueryRow(ctx, `SELECT allowed FROM devices WHERE user_code = $1 AND answered_by = $2`, userCode, b.id).Scan(&allowed)
			return postgres.IfMissing(err, errNoDevice)
		case err != nil:
			return fmt.Errorf("answer a device: %w", err)
		case !allowed:
			return nil
		}
		return insertGrant(ctx, tx, b, *agreed, hash, deviceLife, nil)
	})
	return allowed, err
}

func deviceOutcome(allowed bool) screen {
	if !allowed {
		return screen{"Not connected", ui.Explanation("The device was told no.", "Go to Meshdeck", "/")}
	}
	return screen{"Connected", ui.Explanation("You can go back to your device. It will carry on by itself.", "Go to Meshdeck", "/")}
}
