package identity

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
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
		hash, userCode, r.Client.GetID(), audience, []string(r.Data.Scopes), deviceLife)
	page := s.config.Site.Origin + devicePagePath
	return op.NewResponse(&oidc.DeviceAuthorizationResponse{
		DeviceCode: code, UserCode: userCode, VerificationURI: page, VerificationURIComplete: page + "?" + url.Values{"user_code": {userCode}}.Encode(),
		ExpiresIn: int(deviceLife.Seconds()), Interval: int(pollInterval.Seconds()),
	}), protocolError(err)
}

// DeviceToken answers a poll. Once the owner has agreed, the device's row is gone and its code is a ticket like any other.
func (s *oauthServer) DeviceToken(ctx context.Context, r *op.ClientRequest[oidc.DeviceAccessTokenRequest]) (*op.Response, error) {
	var denied, expired, hasty bool
	err := s.db.QueryRow(ctx, `
		UPDATE devices d SET polled_at = now() FROM devices before WHERE d.hash = $1 AND d.client_id = $2 AND before.hash = d.hash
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
	if b, err := s.requireSignIn(w, r); b == nil {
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
	const waiting = ` WHERE user_code = $1 AND NOT answered AND expires_at > now()`
	var clientID string
	err := s.db.QueryRow(ctx, `SELECT client_id, audience, scopes FROM devices`+waiting, q.userCode).Scan(&clientID, &q.audience, &q.scopes)
	if err == nil {
		q.client, err = s.findClient(ctx, clientID)
	}
	if err != nil {
		return askForCode(postgres.IfMissing(err, errNoDevice))
	}
	return s.askOwner(w, r, q, func(b *browser, agreed *consent) (screen, error) {
		if agreed == nil {
			_, err := s.db.Exec(ctx, `UPDATE devices SET answered = true`+waiting, q.userCode)
			return screen{"Not connected", ui.Explanation("The device was told no.", "Go to Meshdeck", "/")}, err
		}
		err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
			var hash []byte
			if err := tx.QueryRow(ctx, `DELETE FROM devices`+waiting+` RETURNING hash`, q.userCode).Scan(&hash); err != nil {
				return postgres.IfMissing(err, errNoDevice)
			}
			return insertGrant(ctx, tx, b, *agreed, hash, deviceLife, nil)
		})
		if err != nil {
			return screen{}, err
		}
		return screen{"Connected", ui.Explanation("You can go back to your device. It will carry on by itself.", "Go to Meshdeck", "/")}, nil
	})
}
