package identity_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/api"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAToolFindsItsWayFromTheChallenge(t *testing.T) {
	w := Start(t)
	nobody := Caller{T: t, Origin: w.Origin}
	challenge := nobody.Do("POST /mcp", "{}")
	OldEqual(t, []any{challenge.Status, challenge.Get("error")}, []any{401, "credential_required"})
	OldEqual(t, challenge.Header.Get("WWW-Authenticate"), `Bearer resource_metadata="`+w.Origin+`/.well-known/oauth-protected-resource/mcp"`)
	OldEqual(t, nobody.OK("GET /.well-known/oauth-protected-resource/mcp", nil).Get("[resource,authorization_servers.0]").Raw, `["`+w.Origin+`/mcp","`+w.Origin+`"]`)
	Has(t, nobody.OK("GET /.well-known/oauth-authorization-server", nil).Raw, "/oauth/register", "/oauth/device", `"code_challenge_methods_supported":["S256"]`)
}

func TestRegistrationTakesOnlySafeRedirects(t *testing.T) {
	nobody := Caller{T: t, Origin: Start(t).Origin}
	for uri, want := range map[string]int{
		"https://app.example/cb": 201, "http://localhost:3000/cb": 201, "cursor://app/oauth": 201,
		"http://app.example/cb": 400, "javascript:alert(1)": 400, "DATA:text/html,x": 400, "/relative": 400, "https://app.example/#x": 400,
	} {
		OldEqual(t, []any{uri, nobody.Do("POST /oauth/register", J{"redirect_uris": []string{uri}}).Status}, []any{uri, want})
	}
	OldEqual(t, nobody.Do("POST /oauth/register", "[").Get("error"), "invalid_client_metadata")
}

func TestConsentNamesTheAppAndCanBeDenied(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	w.SignIn(acme)
	app, b := w.App("Dashboard <b>\u202e"), w.Browser()
	page := b.Fill(b.Open(app.AuthorizeURL("/mcp", nil)), "login", "acme", "password", Password)
	Has(t, page.Body, "Dashboard &lt;b&gt;[U+202E]", "127.0.0.1")
	OldEqual(t, app.Consent(b, "/mcp", "decision", "deny").Encode(), url.Values{"error": {"access_denied"}, "iss": {w.Origin}, "state": {"s"}}.Encode())
	OldEqual(t, w.Count(`SELECT count(*) FROM identity.grants WHERE NOT is_owner`), 0)

	for _, bad := range []url.Values{{"resource": {"https://elsewhere.example/mcp"}}, {"code_challenge": {""}}, {"redirect_uri": {"http://127.0.0.1/other"}}} {
		refused := b.Open(app.AuthorizeURL("/mcp", bad))
		OldEqual(t, []any{refused.Status, refused.URL.Path}, []any{400, "/oauth/authorize"})
	}
}

func TestAToolsTokenHasOneServiceAndNoneOfTheOwnersPowers(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Dashboard")
	agent := acme.Agent("bot")
	first := app.SignIn(w.SignIn(acme), "/mcp")
	refresh := func(tokens gjson.Result, pairs ...string) gjson.Result {
		return app.Token(append([]string{"grant_type", "refresh_token", "refresh_token", tokens.Get("refresh_token").Str}, pairs...)...)
	}
	OldEqual(t, refresh(first, "resource", w.Origin+"/api/mcp").Get("error"), "invalid_target")
	tool := acme.With(refresh(first).Get("access_token").Str)
	tool.OK("participants", nil)
	tool.Refused("UNAUTHORIZED", "GET /api/mesh/project", nil)
	tool.Refused("credential_refused", "POST /api/identity/token_create", J{"label": "x"})
	for _, spec := range w.Calls {
		if spec.Dialect.Service == "messaging" && (spec.Ours || spec.Name == "end" || spec.Name == "remove_message") && spec.Who != api.Nobody {
			tool.Refused("forbidden", spec.Method+" "+spec.Path, nil)
		}
	}
	tool.Refused("forbidden", "account_set", J{"handle": "other"})
	tool.Refused("not_registered", "send", J{"to": agent.ID, "text": "as the owner in person"})
	Lacks(t, tool.OK("register", nil).Raw, "mdk_")

	OldEqual(t, refresh(first).Get("error"), "invalid_grant")
	tool.Refused("credential_refused", "participants", nil)
}

func TestTheDeviceFlow(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Headless")
	b := w.SignIn(acme)
	start := func() (poll func() gjson.Result, userCode string) {
		device := gjson.Parse(w.Browser().Submit("/oauth/device", "client_id", app.ID).Body)
		OldEqual(t, device.Get("verification_uri"), w.Origin+"/device")
		return func() gjson.Result {
			return app.Token("grant_type", "urn:ietf:params:oauth:grant-type:device_code", "device_code", device.Get("device_code").Str)
		}, device.Get("user_code").Str
	}
	poll, code := start()
	OldEqual(t, poll().Get("error"), "authorization_pending")
	w.SQL(`UPDATE identity.devices SET polled_at = now() + interval '1 minute'`)
	OldEqual(t, poll().Get("error"), "slow_down")
	OldEqual(t, w.Browser().Open("/device?user_code="+code).URL.Path, "/login")
	Has(t, b.Open("/device?user_code=nope").Body, "No device is waiting")

	page := b.Open("/device?user_code=" + url.QueryEscape(" "+strings.ToLower(strings.Replace(code, "-", " ", 1))))
	Has(t, page.Body, "Headless", code)
	Has(t, b.Fill(page, "decision", "allow").Body, "Connected")
	acme.With(poll().Get("access_token").Str).OK("participants", nil)
	OldEqual(t, poll().Get("error"), "invalid_grant")

	poll, code = start()
	b.Fill(b.Open("/device?user_code="+code), "decision", "deny")
	OldEqual(t, poll().Get("error"), "access_denied")
	poll, _ = start()
	w.SQL(`UPDATE identity.devices SET expires_at = now()`)
	OldEqual(t, poll().Get("error"), "expired_token")
}

func TestRevokingAnAppEndsItsKeysUnlessTheyAreKept(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	unrelated := acme.Agent("unrelated")
	for name, keep := range map[string]bool{"ended": false, "kept": true} {
		tool := w.Tool(acme, "/mcp")
		key := tool.Agent(name)
		app := acme.OK("POST /api/identity/grants", nil).Get("apps.0")
		w.Account("other-"+name).Refused("not_found", "POST /api/identity/revoke", J{"id": app.Get("id").Str})
		acme.OK("POST /api/identity/revoke", J{"id": app.Get("id").Str, "keep_keys": keep})
		tool.Refused("credential_refused", "participants", nil)
		OldEqual(t, key.Do("read", nil).Status == http.StatusOK, keep)
	}
	unrelated.OK("read", nil)
	acme.Refused("forbidden", "POST /api/identity/token_create", J{"label": "a second life"})
}
