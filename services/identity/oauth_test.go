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
	d := asDashboard{World: w, owner: w.Account("acme"), verifier: oauth2.GenerateVerifier()}
	d.secret = hex.EncodeToString(key.Derive("dashboard client secret"))
	d.browser = w.SignIn(d.owner)
	d.browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return d
}

func (d asDashboard) in(t *testing.T) asDashboard {
	d.World, d.browser = d.For(t), d.browser.For(t)
	return d
}

// authorize returns where the browser is sent.
func (d asDashboard) authorize(change url.Values) *url.URL {
	query := url.Values{
		"client_id": {"dashboard"}, "redirect_uri": {d.Origin + "/auth/callback"}, "response_type": {"code"},
		"scope": {"openid"}, "state": {"s"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(d.verifier)}, "code_challenge_method": {"S256"},
	}
	maps.Copy(query, change)
	to, err := url.Parse(d.browser.Open("/oauth/authorize?" + query.Encode()).Header.Get("Location"))
	Check(d.T, err)
	return to
}

func (d asDashboard) token(pairs ...string) gjson.Result {
	form := append([]string{"client_id", "dashboard", "client_secret", d.secret}, pairs...)
	return gjson.Parse(d.Browser().Submit("/oauth/token", form...).Body)
}

func (d asDashboard) exchange(code string, pairs ...string) gjson.Result {
	form := []string{"grant_type", "authorization_code", "code", code, "code_verifier", d.verifier}
	form = append(form, "redirect_uri", d.Origin+"/auth/callback")
	return d.token(append(form, pairs...)...)
}

func (d asDashboard) refresh(tokens gjson.Result) gjson.Result {
	return d.token("grant_type", "refresh_token", "refresh_token", tokens.Get("refresh_token").Str)
}

func TestAuthorizationNeedsPKCEAndTheRegisteredRedirect(t *testing.T) {
	d := playDashboard(t)
	Equal(t, d.authorize(nil).Query().Get("iss"), d.Origin)
	for _, weak := range []url.Values{
		{"code_challenge": {""}, "code_challenge_method": {""}}, {"code_challenge_method": {"plain"}}, {"response_type": {"token"}},
	} {
		t.Run(weak.Encode(), func(t *testing.T) {
			Lacks(t, d.in(t).authorize(weak).String(), "mdk_")
		})
	}
	for _, foreign := range []url.Values{{"redirect_uri": {"https://example.com/auth/callback"}}, {"client_id": {"other"}}} {
		t.Run(foreign.Encode(), func(t *testing.T) {
			Equal(t, d.in(t).authorize(foreign).String(), "")
		})
	}
}

func TestACodeWorksOnceAndOnlyForItsOwnRequest(t *testing.T) {
	d := playDashboard(t)
	code := d.authorize(nil).Query().Get("code")
	Equal(t, d.exchange(code, "code_verifier", oauth2.GenerateVerifier()).Get("error").Str, "invalid_grant")
	Equal(t, d.exchange(code, "redirect_uri", d.Origin+"/other").Get("error").Str, "invalid_grant")
	Equal(t, d.exchange(code, "client_secret", "guess").Get("error").Str, "invalid_client")
	d.owner.With(code).Refused("credential_refused", "participants", nil)

	tokens := d.exchange(code)
	Equal(t, strings.Count(tokens.Get("id_token").Str, "."), 2)
	access := d.owner.With(tokens.Get("access_token").Str)
	access.OK("participants", nil)
	access.OK("GET /api/mesh/project", nil)
	d.owner.With(tokens.Get("refresh_token").Str).Refused("credential_refused", "participants", nil)
	Lacks(t, d.Dump(), access.Token, tokens.Get("refresh_token").Str, code)

	Equal(t, d.exchange(code).Get("error").Str, "invalid_grant")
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

	Equal(t, d.refresh(first).Get("error").Str, "invalid_grant")
	Equal(t, d.refresh(third).Get("error").Str, "invalid_grant")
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

func TestTheDashboardAndAppsCannotUseEachOthersFlows(t *testing.T) {
	d := playDashboard(t)
	app, b := d.App("Editor"), d.Browser()
	Has(t, b.Submit("/oauth/device", "client_id", "dashboard", "client_secret", d.secret).Body, "unauthorized_client")
	consent := app.AuthorizeURL("/mcp", url.Values{"client_id": {"dashboard"}, "redirect_uri": {d.Origin + "/auth/callback"}})
	Has(t, b.Open(strings.Replace(consent, "/oauth/authorize", "/consent", 1)).Body, "The dashboard needs no consent")

	tokens := d.exchange(d.authorize(nil).Query().Get("code"))
	refresh := tokens.Get("refresh_token").Str
	Equal(t, app.Token("grant_type", "refresh_token", "refresh_token", refresh).Get("error").Str, "invalid_grant")
	b.Submit("/oauth/revoke", "client_id", app.ID, "token", refresh)
	Equal(t, d.token("grant_type", "refresh_token", "refresh_token", tokens.Get("access_token").Str).Get("error").Str, "invalid_grant")
	Has(t, b.Open("/oauth/token?grant_type=refresh_token").Body, "takes POST")
	d.owner.With(d.refresh(tokens).Get("access_token").Str).OK("participants", nil)
}

func TestAClientThatHasASecretMustGiveIt(t *testing.T) {
	w := Start(t)
	nobody := Caller{T: t, Origin: w.Origin}
	client := nobody.Do("POST /oauth/register", J{"grant_types": []string{deviceGrant}, "token_endpoint_auth_method": "client_secret_post"})
	start := func(pairs ...string) string {
		return w.Browser().Submit("/oauth/device", append(pairs, "client_id", client.Get("client_id").Str)...).Body
	}
	Has(t, start("client_secret", "guess"), "invalid_client")
	Has(t, start(), "invalid_client")
	secret := client.Get("client_secret").Str
	Has(t, start("client_secret", secret, "resource", w.Origin+"/other"), "invalid_target")
	Has(t, start("client_secret", secret), "user_code")
	Equal(t, nobody.Do("POST /oauth/register", J{}).Get("error").Str, "invalid_redirect_uri")
}

func TestASuspendedAccountsTokensAreNotRefreshedAndNotSpent(t *testing.T) {
	d := playDashboard(t)
	tokens := d.exchange(d.authorize(nil).Query().Get("code"))
	d.Suspend(d.owner, true)
	Equal(t, d.refresh(tokens).Get("error").Str, "invalid_grant")
	d.Suspend(d.owner, false)
	d.owner.With(d.refresh(tokens).Get("access_token").Str).OK("participants", nil)
}

func TestConsentIsOnlyForAProjectOfOnesOwn(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	own := acme.OK("POST /api/mesh/project", J{"name": "Own"}).Get("data.id").Str
	foreign := w.Account("globex").OK("POST /api/mesh/project", J{"name": "Foreign"}).Get("data.id").Str
	b := w.SignIn(acme)
	page := b.Open(w.App("Editor").AuthorizeURL("/api/mcp", nil))
	Has(t, b.Fill(page, "decision", "allow", "project", foreign).Body, "Choose one of your projects")
	Has(t, b.Fill(page, "decision", "allow", "project", own, "access", "admin").Body, "Choose what the app may do")
	Equal(t, w.Count(`SELECT count(*) FROM identity.grants WHERE NOT is_owner`), 0)
}
