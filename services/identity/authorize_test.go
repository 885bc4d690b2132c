package identity_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestARefusedAuthorizationIsAPageThatSaysWhatToRun(t *testing.T) {
	w := Start(t)
	app := w.App("Editor")
	for reason, change := range map[string]url.Values{
		"does not know your tool": {"client_id": {"client_forgotten"}},
		"redirect_uri":            {"redirect_uri": {"https://other.example/"}},
		"PKCE":                    {"code_challenge": {""}},
		"for one service":         {"resource": {w.Origin + "/other"}},
		"is repeated":             {"state": {"a", "b"}},
	} {
		for _, path := range []string{"/oauth/authorize", "/consent"} {
			t.Run(reason+" at "+path, func(t *testing.T) {
				page := w.For(t).Browser().Open(strings.Replace(app.AuthorizeURL("/mcp", change), "/oauth/authorize", path, 1))
				Equal(t, page.Status, 400)
				Equal(t, page.URL.Path, path)
				Has(t, page.Header.Get("Content-Type"), "text/html")
				Has(t, page.Body, reason, "Clear authentication", "codex mcp logout", "/mcp auth", "opencode mcp logout",
					"meshdeck connect "+w.Origin)
			})
		}
	}
	for _, query := range []string{"", "?state=%ff", "?%zz", "?client_id=dashboard"} {
		t.Run("query "+query, func(t *testing.T) {
			page := w.For(t).Browser().Open("/oauth/authorize" + query)
			Equal(t, page.Status, 400)
			Has(t, page.Header.Get("Content-Type"), "text/html")
		})
	}
}

func TestPromptNoneShowsNoPageAndRedirectsToNoStranger(t *testing.T) {
	d := playDashboard(t)
	const site = "https://app.example/callback"
	registered := d.owner.Do("POST /oauth/register", J{"redirect_uris": []string{site, AppRedirect}})
	app := App{World: d.World, ID: registered.Get("client_id").Str, Verifier: d.verifier}
	signedIn, signedOut := d.browser, upTo(d.Browser(), 1)
	ask := func(b Browser, redirect string) string {
		answer := b.Open(app.AuthorizeURL("/mcp", url.Values{"prompt": {"none"}, "redirect_uri": {redirect}}))
		if answer.Status != http.StatusFound {
			Equal(t, answer.Status, 400)
			Has(t, answer.Header.Get("Content-Type"), "text/plain")
		}
		return answer.Header.Get("Location")
	}
	rest := "&iss=" + url.QueryEscape(d.Origin) + "&state=s"
	Equal(t, ask(signedOut, AppRedirect), AppRedirect+"?error=login_required"+rest)
	Equal(t, ask(signedIn, AppRedirect), AppRedirect+"?error=consent_required"+rest)
	Equal(t, ask(signedIn, site), "")

	app.Consent(upTo(signedIn, 5), "/mcp", "decision", "allow")
	Equal(t, ask(signedIn, site), site+"?error=consent_required"+rest)
	Equal(t, ask(signedOut, site), "")
	Equal(t, ask(upTo(d.SignIn(d.Account("globex")), 1), site), "")

	none := url.Values{"prompt": {"none"}}
	Has(t, d.authorize(none).Query().Get("code"), "mdk_code_")
	d.browser = signedOut
	Equal(t, d.authorize(none).Query().Get("error"), "login_required")
}

func TestAClientThatNamesNoMethodUsesBasic(t *testing.T) {
	nobody := Caller{T: t, Origin: Start(t).Origin}
	client := nobody.Do("POST /oauth/register", J{"redirect_uris": []string{AppRedirect}})
	Equal(t, client.Get("token_endpoint_auth_method").Str, "client_secret_basic")
	post := func(path, id, secret string) Reply {
		nobody.Header = http.Header{
			"Content-Type":  {"application/x-www-form-urlencoded"},
			"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(id+":"+secret))},
		}
		return nobody.Do("POST "+path, "grant_type=refresh_token&refresh_token=mdk_rt_x&token=x")
	}
	id := client.Get("client_id").Str
	for _, path := range []string{"/oauth/token", "/oauth/revoke", "/oauth/device"} {
		for name, id := range map[string]string{"wrong secret": id, "unknown client": "client_forgotten"} {
			t.Run(name+" at "+path, func(t *testing.T) {
				refused := post(path, id, "guess")
				Equal(t, refused.Status, 401)
				Equal(t, refused.Get("error").Str, "invalid_client")
				Equal(t, refused.Header.Get("WWW-Authenticate"), `Basic realm="Meshdeck"`)
			})
		}
	}
	accepted := post("/oauth/revoke", id, client.Get("client_secret").Str)
	Equal(t, accepted.Status, 200)
	Equal(t, accepted.Header.Get("WWW-Authenticate"), "")
}

func TestAProjectsOwnAddressFixesTheProject(t *testing.T) {
	w := Start(t)
	acme, app := w.Account("acme"), w.App("Editor")
	create := func(owner Caller, name string) string {
		return owner.OK("POST /api/mesh/project", J{"name": name}).Get("data.id").Str
	}
	payments, search, foreign := create(acme, "Payments"), create(acme, "Search"), create(w.Account("globex"), "Foreign")
	address, b := "/api/mcp/"+payments, w.SignIn(acme)
	projectOf := func(tokens gjson.Result) string {
		principal, err := w.Accounts.Verify(t.Context(), tokens.Get("access_token").Str, auth.Projects)
		Check(t, err)
		return principal.Project
	}
	Equal(t, acme.OK("GET "+auth.MetadataPrefix+address, nil).Get("resource").Str, w.Origin+address)
	Equal(t, acme.Do("GET "+auth.MetadataPrefix+address+"/more", nil).Status, 404)

	page := b.Open(app.AuthorizeURL(address, nil))
	Has(t, page.Body, "Payments")
	Lacks(t, page.Body, "Search", "<select")
	tokens := app.SignIn(b, address, "project", search)
	Equal(t, projectOf(tokens), payments)
	Equal(t, refreshApp(app, tokens, "resource", w.Origin+"/api/mcp/"+search).Get("error").Str, "invalid_target")
	Equal(t, projectOf(refreshApp(app, tokens, "resource", w.Origin+address)), payments)
	Equal(t, projectOf(refreshApp(app, tokens, "resource", w.Origin+"/api/mcp")), payments)
	Equal(t, projectOf(app.SignIn(b, "/api/mcp", "project", search)), search)

	device := gjson.Parse(b.Submit("/oauth/device", "client_id", app.ID, "resource", w.Origin+address).Body)
	b.Fill(b.Open(device.Get("verification_uri_complete").Str), "decision", "allow", "project", search)
	Equal(t, projectOf(app.Token("grant_type", deviceGrant, "device_code", device.Get("device_code").Str)), payments)

	for name, project := range map[string]string{"another's": foreign, "no such project": "p_none"} {
		t.Run(name, func(t *testing.T) {
			b, address := b.For(t), "/api/mcp/"+project
			refused := b.Open(app.AuthorizeURL(address, nil))
			Equal(t, refused.Status, 403)
			Has(t, refused.Body, "You are not in this project")
			Lacks(t, refused.Body, "Foreign")
			Equal(t, b.Fill(refused, "decision", "allow", "project", payments).Status, 403)
			Equal(t, app.Consent(upTo(b, 5), address, "decision", "deny").Get("error"), "access_denied")
		})
	}
}
