package identity_test

import (
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// asDashboard plays the dashboard's part, with its client secret.
type asDashboard struct {
	*World
	owner            Caller
	browser          Browser
	secret, verifier string
}

func playDashboard(t *testing.T) asDashboard {
	key := NewKey(t)
	w := Start(t, func(c *server.Config) { c.Key = key })
	d := asDashboard{World: w, owner: w.Account("acme"), secret: hex.EncodeToString(key.Derive("dashboard client secret")), verifier: oauth2.GenerateVerifier()}
	d.browser = w.SignIn(d.owner)
	d.browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return d
}

// authorize returns where the browser is sent.
func (d asDashboard) authorize(change url.Values) *url.URL {
	query := url.Values{
		"client_id": {"dashboard"}, "redirect_uri": {d.Origin + "/auth/callback"}, "response_type": {"code"}, "scope": {"openid"}, "state": {"s"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(d.verifier)}, "code_challenge_method": {"S256"},
	}
	maps.Copy(query, change)
	to, err := url.Parse(d.browser.Open("/oauth/authorize?" + query.Encode()).Header.Get("Location"))
	Check(d.T, err)
	return to
}

func (d asDashboard) token(pairs ...string) gjson.Result {
	return gjson.Parse(d.Browser().Submit("/oauth/token", append([]string{"client_id", "dashboard", "client_secret", d.secret}, pairs...)...).Body)
}

func (d asDashboard) exchange(code string, pairs ...string) gjson.Result {
	return d.token(append([]string{"grant_type", "authorization_code", "code", code, "code_verifier", d.verifier, "redirect_uri", d.Origin + "/auth/callback"}, pairs...)...)
}

func (d asDashboard) refresh(tokens gjson.Result) gjson.Result {
	return d.token("grant_type", "refresh_token", "refresh_token", tokens.Get("refresh_token").Str)
}

func TestAuthorizationNeedsPKCEAndTheRegisteredRedirect(t *testing.T) {
	d := playDashboard(t)
	OldEqual(t, d.authorize(nil).Query().Get("iss"), d.Origin)
	for _, weak := range []url.Values{{"code_challenge": {""}, "code_challenge_method": {""}}, {"code_challenge_method": {"plain"}}, {"response_type": {"token"}}} {
		Lacks(t, d.authorize(weak).String(), "mdk_")
	}
	for _, foreign := range []url.Values{{"redirect_uri": {"https://example.com/auth/callback"}}, {"client_id": {"other"}}} {
		OldEqual(t, d.authorize(foreign), "")
	}
}

func TestACodeWorksOnceAndOnlyForItsOwnRequest(t *testing.T) {
	d := playDashboard(t)
	code := d.authorize(nil).Query().Get("code")
	OldEqual(t, d.exchange(code, "code_verifier", oauth2.GenerateVerifier()).Get("error"), "invalid_grant")
	OldEqual(t, d.exchange(code, "redirect_uri", d.Origin+"/other").Get("error"), "invalid_grant")
	OldEqual(t, d.exchange(code, "client_secret", "guess").Get("error"), "invalid_client")
	d.owner.With(code).Refused("credential_refused", "participants", nil)

	tokens := d.exchange(code)
	OldEqual(t, strings.Count(tokens.Get("id_token").Str, "."), 2)
	access := d.owner.With(tokens.Get("access_token").Str)
	access.OK("participants", nil)
	access.OK("GET /api/mesh/project", nil)
	d.owner.With(tokens.Get("refresh_token").Str).Refused("credential_refused", "participants", nil)
	Lacks(t, d.Dump(), access.Token, tokens.Get("refresh_token").Str, code)

	OldEqual(t, d.exchange(code).Get("error"), "invalid_grant")
	access.Refused("credential_refused", "participants", nil)
}

func TestRefreshTokensRotateAndReuseEndsTheGrant(t *testing.T) {
	d := playDashboard(t)
	first := d.exchange(d.authorize(nil).Query().Get("code"))
	d.refresh(first) // Its answer is lost, so the client asks again.
	second := d.refresh(first)
	third := d.refresh(second)
	access := d.owner.With(third.Get("access_token").Str)
	access.OK("participants", nil)

	OldEqual(t, d.refresh(first).Get("error"), "invalid_grant")
	OldEqual(t, d.refresh(third).Get("error"), "invalid_grant")
	access.Refused("credential_refused", "participants", nil)
}

func TestATokenIsGoodForItsOwnAudiencesUntilItExpires(t *testing.T) {
	d := playDashboard(t)
	access := d.owner.With(d.exchange(d.authorize(nil).Query().Get("code")).Get("access_token").Str)
	d.SQL(`UPDATE identity.grants SET audiences = '{projects}'`)
	access.Refused("credential_refused", "participants", nil)
	access.OK("GET /api/mesh/project", nil)
	d.SQL(`UPDATE identity.tokens SET expires_at = now()`)
	access.Refused("UNAUTHORIZED", "GET /api/mesh/project", nil)
}
