package identity_test

import (
	"crypto/x509"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const serverMetadata = "GET /.well-known/oauth-authorization-server"

// documentSite serves a valid document at any path, with the changes that it has for that path.
type documentSite struct {
	*httptest.Server
	fetches atomic.Int64
}

func serveDocuments(t *testing.T, changes map[string]J) *documentSite {
	site := &documentSite{}
	site.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.fetches.Add(1)
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/client.json", http.StatusFound)
			return
		}
		document := J{
			"client_id": "https://" + r.Host + r.URL.Path, "client_name": "Coder <b>", "token_endpoint_auth_method": "none",
			"redirect_uris": []string{"http://localhost/callback", AppRedirect},
		}
		maps.Copy(document, changes[r.URL.Path])
		_ = rest.WriteJSON(w, http.StatusOK, document)
	}))
	t.Cleanup(site.Close)
	return site
}

// allow lets a server reach the site.
func (site *documentSite) allow(config *server.Config) {
	config.Outbound = outbound.Config{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, Roots: x509.NewCertPool()}
	config.Outbound.Roots.AddCert(site.Certificate())
}

func (site *documentSite) app(w *World, path string) App {
	return App{World: w, ID: site.URL + path, Verifier: oauth2.GenerateVerifier()}
}

func TestAClientSignsInByItsDocument(t *testing.T) {
	site := serveDocuments(t, nil)
	w := Start(t, site.allow)
	acme, app := w.Account("acme"), site.app(w, "/client.json")
	w.SignIn(acme)
	Equal(t, acme.OK(serverMetadata, nil).Get("client_id_metadata_document_supported").Bool(), true)

	b := w.Browser()
	anyPort := app.AuthorizeURL("/mcp", url.Values{"redirect_uri": {"http://localhost:53127/callback"}})
	login := b.Open(anyPort)
	Equal(t, b.Open(strings.Replace(anyPort, "/oauth/authorize", "/consent", 1)).URL.Path, "/login")
	Has(t, b.Open(anyPort+"&prompt=none").Body, "login_required")
	device := gjson.Parse(b.Submit("/oauth/device", "client_id", app.ID).Body)
	Equal(t, site.fetches.Load(), 0)

	Has(t, b.Fill(login, "login", "acme", "password", Password).Body,
		"Coder &lt;b&gt;", site.Listener.Addr().String(), "localhost:53127", "any program on your computer")
	Has(t, b.Open(app.AuthorizeURL("/mcp", url.Values{"redirect_uri": {"https://other.example/callback"}})).Body, "redirect_uri")
	tokens := app.SignIn(b, "/mcp")
	b.Fill(b.Open(device.Get("verification_uri_complete").Str), "decision", "allow")
	byDevice := app.Token("grant_type", deviceGrant, "device_code", device.Get("device_code").Str)
	acme.With(byDevice.Get("access_token").Str).OK("participants", nil)
	Equal(t, site.fetches.Load(), 1)
	Equal(t, w.Count(`SELECT count(*) FROM identity.clients`), 0)
	Equal(t, refreshApp(site.app(w, "/other.json"), tokens).Get("error").Str, "invalid_grant")

	off := w.Replica(func(c *server.Config) { c.NoClientDocuments = true })
	app = site.app(off, "/client.json")
	Lacks(t, Caller{T: t, Origin: off.Address}.OK(serverMetadata, nil).Raw, "client_id_metadata_document_supported")
	Has(t, off.Browser().Open(app.AuthorizeURL("/mcp", nil)).Body, "does not know your tool", "must register instead")
	Has(t, off.Browser().Submit("/oauth/device", "client_id", app.ID).Body, "register instead")
	acme.With(refreshApp(app, tokens).Get("access_token").Str).OK("participants", nil)
	Equal(t, site.fetches.Load(), 1)
}

func TestADocumentThatCannotBeUsedIsExplained(t *testing.T) {
	site := serveDocuments(t, map[string]J{
		"/other-id":     {"client_id": "https://app.example/client.json"},
		"/secret":       {"client_secret": "shared"},
		"/signed":       {"token_endpoint_auth_method": "private_key_jwt"},
		"/no-redirects": {"redirect_uris": nil},
		"/script":       {"redirect_uris": []string{"javascript:alert(1)"}},
		"/wrong-type":   {"client_name": 5},
		"/large":        {"logo_uri": strings.Repeat("x", 20_000)},
	})
	w := Start(t, site.allow)
	b := w.SignIn(w.Account("acme"))
	for path, reason := range map[string]string{
		"/other-id": "not its own address", "/secret": "with no secret", "/signed": "must be none", "/no-redirects": "Give 1 to 10",
		"/script": "A redirect URI is", "/wrong-type": "a JSON object", "/large": "larger than 16 KiB", "/moved": "status 302",
	} {
		t.Run(path, func(t *testing.T) {
			page := b.For(t).Open(site.app(w, path).AuthorizeURL("/mcp", nil))
			Equal(t, page.Status, 400)
			Has(t, page.Body, reason)
		})
	}

	before := site.fetches.Load()
	closed := w.Replica(func(c *server.Config) { c.Outbound.Allowed = nil })
	app := site.app(closed, "/client.json")
	page := b.Open(closed.Address + app.AuthorizeURL("/mcp", url.Values{"redirect_uri": {"https://other.example/callback"}}))
	Has(t, page.Body, "could not reach it", "--client-documents=off", "meshdeck connect "+w.Origin)

	// A tool on the person's own computer still gets in, with no name.
	page = b.Open(closed.Address + app.AuthorizeURL("/mcp", nil))
	Has(t, page.Body, "An unnamed app", "could be any app")
	Lacks(t, page.Body, "Its name comes from")
	b.Origin = closed.Address
	Caller{T: t, Origin: w.Address, Token: app.SignIn(b, "/mcp").Get("access_token").Str}.OK("participants", nil)
	Equal(t, site.fetches.Load(), before)
}
