package identity

import (
	"context"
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
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	devicePagePath = "/device"
	deviceLife     = 10 * time.Minute
	pollInterval   = 2 * time.Second
	// userCodeLetters are shown in two halves, with a hyphen between.
	userCodeLetters = 8
)

var (
	notLetters  = regexp.MustCompile(`[^A-Z]`)
	errNoDevice = api.Invalid("user_code", "No device is waiting with that code. Check it, or start again on the device.")
)

func (s *oauthServer) DeviceAuthorization(ctx context.Context, r *op.ClientRequest[oidc.DeviceAuthorizationRequest]) (*op.Response, error) {
	c, _ := r.Client.(client)
	if c.dashboard {
		return nil, oidc.ErrUnauthorizedClient()
	}
	if c.documentHost != "" && s.documents == nil {
		return nil, errDocumentsOff
	}
	asked, err := s.resourceOf(r.Form)
	if err != nil {
		return nil, err
	}
	if err := s.byAddress.Take(guard.Address(ctx)); err != nil {
		return nil, protocolError(err)
	}
	userCode, err := op.NewUserCode([]rune(op.CharSetBase20), userCodeLetters, userCodeLetters/2)
	if err != nil {
		return nil, protocolError(fmt.Errorf("draw a user code: %w", err))
	}
	code, hash := secret.DeviceCode.New()
	err = postgres.Exec(ctx, s.db, "add a waiting device", `
		INSERT INTO devices (hash, user_code, client_id, audience, project_id, scopes, expires_at)
		VALUES (@hash, @user_code, @client, @audience, @project, @scopes, now() + @life)`,
		postgres.Args{
			"hash": hash, "user_code": userCode, "client": c.id,
			"audience": asked.audience, "project": asked.fixedProject, "scopes": knownScopes(r.Data.Scopes), "life": deviceLife,
		})
	if err != nil {
		return nil, protocolError(err)
	}
	page := s.config.Site.Origin + devicePagePath
	return op.NewResponse(&oidc.DeviceAuthorizationResponse{
		DeviceCode:              code,
		UserCode:                userCode,
		VerificationURI:         page,
		VerificationURIComplete: page + "?" + url.Values{"user_code": {userCode}}.Encode(),
		ExpiresIn:               int(deviceLife.Seconds()),
		Interval:                int(pollInterval.Seconds()),
	}), nil
}

// knownScopes keeps those of a request's scopes that mean something here.
func knownScopes(asked []string) []string {
	known := []string{oidc.ScopeOpenID, auth.ScopeRead, auth.ScopeWrite}
	return slices.DeleteFunc(known, func(scope string) bool { return !slices.Contains(asked, scope) })
}

// DeviceToken answers a poll. Once the owner has agreed, a device code is traded like any other code.
func (s *oauthServer) DeviceToken(ctx context.Context, r *op.ClientRequest[oidc.DeviceAccessTokenRequest]) (*op.Response, error) {
	type state struct{ Denied, Expired, TooSoon bool }
	device, err := postgres.Row[state](ctx, s.db, "note a device's poll", `
		UPDATE devices d SET polled_at = now() FROM devices before
		WHERE d.hash = @hash AND d.client_id = @client AND NOT d.allowed AND before.hash = d.hash
		RETURNING d.answered AS denied, d.expires_at < now() AS expired,
			coalesce(before.polled_at > now() - @least_gap::interval, false) AS too_soon`,
		postgres.Args{"hash": secret.Hash(r.Data.DeviceCode), "client": r.Client.GetID(), "least_gap": pollInterval / 2})
	if postgres.Missing(err) {
		return s.trade(ctx, tradeRequest{kind: secret.DeviceCode, token: r.Data.DeviceCode, clientID: r.Client.GetID(), form: r.Form})
	}
	if err != nil {
		return nil, protocolError(err)
	}
	switch {
	case device.Denied:
		return nil, oidc.ErrAccessDenied()
	case device.Expired:
		return nil, oidc.ErrExpiredDeviceCode()
	case device.TooSoon:
		return nil, oidc.ErrSlowDown()
	}
	return nil, oidc.ErrAuthorizationPending()
}

// deviceConsent asks for a device's code, and then serves its consent page.
func (s *Service) deviceConsent(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx, query := r.Context(), r.URL.Query()
	signedIn, err := s.findBrowser(ctx, r.Header)
	if err != nil {
		return screen{}, err
	}
	// Only a signed-in person may try codes.
	if signedIn == nil {
		return sendToLogin(w, r)
	}
	askForCode := func(refusal error) (screen, error) {
		return screen{"Connect a device", userCodeForm(ui.NewForm(devicePagePath, query, refusal))}, refusal
	}
	if !query.Has("user_code") {
		return askForCode(nil)
	}

	userCode := tidyUserCode(query.Get("user_code"))
	device, err := s.findDevice(ctx, signedIn, userCode)
	if err != nil {
		return askForCode(err)
	}
	if device.Answered {
		return deviceOutcome(device.Allowed), nil
	}
	c, err := s.describeClient(ctx, device.ClientID, signedIn)
	if err != nil {
		return s.explainRefusal(r, err)
	}
	asked := resource{audience: device.Audience, fixedProject: device.ProjectID}
	page := consentPage{accessRequest: accessRequest{client: c, resource: asked, scopes: device.Scopes}, userCode: userCode}
	return s.askForConsent(r, signedIn, page, func(agreed *consent) (screen, error) {
		allowed, err := s.answerDevice(ctx, signedIn, userCode, agreed)
		if err != nil {
			return screen{}, err
		}
		return deviceOutcome(allowed), nil
	})
}

// tidyUserCode takes a code in either case, and with anything between its letters.
func tidyUserCode(typed string) string {
	letters := notLetters.ReplaceAllString(strings.ToUpper(typed), "")
	half := len(letters) / 2
	return letters[:half] + "-" + letters[half:]
}

// waitingDevice is a device's request for access.
type waitingDevice struct {
	ClientID, ProjectID string
	Audience            auth.Audience
	Scopes              []string
	Answered, Allowed   bool
}

// findDevice finds one that has been answered only for the browser that answered it.
func (s *Service) findDevice(ctx context.Context, signedIn *browser, userCode string) (waitingDevice, error) {
	device, err := postgres.Row[waitingDevice](ctx, s.db, "find a waiting device", `
		SELECT client_id, project_id, audience, scopes, answered, allowed FROM devices
		WHERE user_code = @user_code AND expires_at > now() AND (NOT answered OR answered_by = @browser)`,
		postgres.Args{"user_code": userCode, "browser": signedIn.ID})
	return device, postgres.IfMissing(err, errNoDevice)
}

// answerDevice lets a device in, or with nil refuses it, and reports which. A browser that has answered already gets its first answer.
func (s *Service) answerDevice(ctx context.Context, signedIn *browser, userCode string, agreed *consent) (bool, error) {
	var allowed bool
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error {
		allowed = agreed != nil
		hash, err := postgres.Value[[]byte](ctx, tx, "answer a device", `
			UPDATE devices SET answered = true, answered_by = @browser, allowed = @allowed
			WHERE user_code = @user_code AND NOT answered AND expires_at > now()
			RETURNING hash`,
			postgres.Args{"user_code": userCode, "browser": signedIn.ID, "allowed": allowed})
		if postgres.Missing(err) {
			allowed, err = firstDeviceAnswer(ctx, tx, signedIn, userCode)
			return err
		}
		if err != nil {
			return err
		}
		if !allowed {
			return nil
		}
		return insertGrant(ctx, tx, signedIn, *agreed, firstToken{hash: hash, life: deviceLife})
	})
	return allowed, err
}

func firstDeviceAnswer(ctx context.Context, tx pgx.Tx, signedIn *browser, userCode string) (bool, error) {
	allowed, err := postgres.Value[bool](ctx, tx, "read a device's answer", `
		SELECT allowed FROM devices WHERE user_code = @user_code AND answered_by = @browser`,
		postgres.Args{"user_code": userCode, "browser": signedIn.ID})
	return allowed, postgres.IfMissing(err, errNoDevice)
}

func deviceOutcome(allowed bool) screen {
	if !allowed {
		return screen{"Not connected", ui.Explanation("The device was told no.", "Go to Meshdeck", "/")}
	}
	return screen{"Connected", ui.Explanation("You can go back to your device. It will carry on by itself.", "Go to Meshdeck", "/")}
}
