package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/identity"
)

const (
	clientSecret = "a secret that only these tests use"
	pollEvery    = 100 * time.Millisecond
)

func withParts(parts server.Parts) func(*server.Config) {
	return func(c *server.Config) { c.Parts, c.Parts.PollEvery = parts, pollEvery }
}

// clientKind is how a dashboard came by its OAuth client at the services.
type clientKind string

const (
	// configuredClient was given to it by the services' operator, and has the owner's powers.
	configuredClient clientKind = "a configured client"
	// registeredClient is one that it registered itself, and has an AI tool's.
	registeredClient clientKind = "a registered client"
)

// serviceKinds says, for each kind of service, whether it has our additions to the documented calls.
var serviceKinds = map[string]bool{"ours": true, "a vendor's": false}

// remoteFixture is a dashboard on one server, and a fixture on another behind a proxy for each service.
type remoteFixture struct {
	fixture
	client              clientKind
	dashboard           *World
	messaging, projects *Vendor
}

func newRemoteFixture(t *testing.T, client clientKind, adjust ...func(*server.Config)) remoteFixture {
	fix := remoteFixture{client: client, messaging: NewVendor(t), projects: NewVendor(t)}
	behind := func(proxy *Vendor) server.Remote {
		if client == configuredClient {
			return server.Remote{URL: proxy.URL, ClientID: "dashboard", ClientSecret: clientSecret}
		}
		return server.Remote{URL: proxy.URL}
	}
	parts := server.Parts{Messaging: behind(fix.messaging), Projects: behind(fix.projects)}
	fix.dashboard = Start(t, append([]func(*server.Config){Quiet, withParts(parts)}, adjust...)...)

	var services server.Parts
	if client == configuredClient {
		services = server.Parts{DashboardURL: fix.dashboard.Origin, DashboardSecret: clientSecret}
	}
	fix.fixture = newFixture(t, withParts(services))
	fix.messaging.Front(fix.World)
	fix.projects.Front(fix.World)
	return fix
}

// browserKnownTo returns a browser of the dashboard's that each of these servers knows as its account.
func browserKnownTo(dashboard *World, accounts map[*World]Caller) Browser {
	browser := dashboard.Browser()
	for w, owner := range accounts {
		link, err := w.Accounts.Link(w.T.Context(), identity.Account{ID: owner.ID}, identity.SignIn)
		Check(w.T, err)
		browser.Submit(w.Origin + link)
	}
	return browser
}

// allowConsent connects a service that asks for consent.
func allowConsent(browser Browser, service, project string) harness.Answer {
	browser.T.Helper()
	consent := browser.Open("/auth/start?service=" + service)
	Has(browser.T, consent.Body, "Meshdeck at "+strings.TrimPrefix(browser.Origin, "http://"))
	return browser.Submit(consent.URL.String(), "decision", "allow", "project", project, "access", "write")
}

// signIn returns a browser that is signed in to both services as the owner.
func (fix remoteFixture) signIn() Browser {
	browser := browserKnownTo(fix.dashboard, map[*World]Caller{fix.World: fix.owner})
	if fix.client == registeredClient {
		allowConsent(browser, "messaging", "")
		allowConsent(browser, "projects", fix.ids["project"])
	}
	return browser
}

func TestADashboardElsewhereWithItsOwnClientHasEverything(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	fix.messaging.Whole, fix.projects.Whole = true, true
	browser := fix.dashboard.Browser()
	login := browser.Open("/me/keys")
	Equal(t, login.URL.Host, strings.TrimPrefix(fix.Origin, "http://"))
	Has(t, login.Header.Get("Content-Security-Policy"), "form-action 'self' "+fix.dashboard.Origin+";")
	browser = fix.signIn()
	Has(t, browser.Open("/me/agents").Body, "acme/secret-agent", "Stop all")
	Has(t, browser.Open("/projects").Body, "Secret project", "New project")
	Has(t, browser.Open("/me/settings").Body, "You sign in as acme", "This browser")
	Has(t, browser.Open("/me/connect").Body, fix.messaging.URL+"/mcp", fix.projects.URL+"/api/mcp")

	stream := browser.Watch("/me/messages")
	fix.agent.Say("acme", "pushed, not polled")
	stream.Await("pushed, not polled")
	fix.SQL(expireAccessTokens)
	Has(t, browser.Open("/me/keys").Body, "secret label")
	Equal(t, len(fix.messaging.Calls("/api/tzmesh/export")), 0)

	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Receive(t, stream.Ended)
	Equal(t, fix.Count(`SELECT count(*) FROM identity.grants WHERE client_id = 'dashboard'`), 0)
	Equal(t, browser.Open(Href(browser.Open("/me"), "Sign in")).URL.Path, "/login")
}

func TestEachIssuerIsConnectedByItself(t *testing.T) {
	messagingHost, projectsHost := newFixture(t), newFixture(t)
	parts := server.Parts{Messaging: server.Remote{URL: messagingHost.Origin}, Projects: server.Remote{URL: projectsHost.Origin}}
	dashboard := Start(t, withParts(parts))
	browser := browserKnownTo(dashboard, map[*World]Caller{
		messagingHost.World: messagingHost.owner,
		projectsHost.World:  projectsHost.owner,
	})
	Has(t, browser.Open("/me").Body, "Sign in to messaging", "Sign in to projects")
	denied := browser.Submit(browser.Open("/auth/start?service=projects").URL.String(), "decision", "deny")
	Has(t, denied.Body, "You did not let the dashboard in")

	Has(t, allowConsent(browser, "projects", projectsHost.ids["project"]).Body, "Secret project")
	unconnected := browser.Open("/me/keys")
	Has(t, unconnected.Body, "Connect the messaging service")
	Lacks(t, unconnected.Body, `class="count"`, "No keys")
	Has(t, browser.Watch("/projects").Text(), `"live"`)
	Has(t, browser.Open("/me/search?q=secret").Body, "Secret project", "The messaging service is not connected")

	consent := browser.Open(Href(unconnected, "Connect messaging"))
	back := browser.Submit(consent.URL.String(), "decision", "allow")
	Equal(t, back.URL.Path, "/me/keys")
	Has(t, back.Body, "secret label")
	Has(t, browser.Open("/projects").Body, "Secret project")

	// Replicas share the registrations, and each grant is renewed at its own issuer.
	other := dashboard.Replica().Browser()
	other.Jar = browser.Jar
	other.Open("/auth/start?service=messaging")
	messagingHost.SQL(expireAccessTokens)
	projectsHost.SQL(expireAccessTokens)
	Has(t, other.Open("/me/search?q=secret").Body, "Secret project", "acme/secret-agent")
	Equal(t, messagingHost.Count(`SELECT count(*) FROM identity.clients`), 1)
	Equal(t, projectsHost.Count(`SELECT count(*) FROM identity.clients`), 1)
	Lacks(t, dashboard.Dump(), "mdk_", "6d646b5f")

	messagingHost.SQL(`DELETE FROM identity.grants WHERE client_id <> 'personal'`)
	Eventually(t, "messaging is disconnected", func() bool {
		return strings.Contains(browser.Open("/me/keys").Body, "Connect the messaging service")
	})
	Has(t, browser.Open("/projects").Body, "Secret project")

	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Equal(t, projectsHost.Count(`SELECT count(*) FROM identity.grants WHERE client_id LIKE 'client\_%'`), 0)
	Equal(t, browser.Open("/projects").URL.Path, "/auth/start")
}

func TestACodeAtAnotherServicesRedirectIsNotSpent(t *testing.T) {
	fix := newRemoteFixture(t, registeredClient)
	browser := browserKnownTo(fix.dashboard, map[*World]Caller{fix.World: fix.owner})
	browser.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		r.URL.Path = strings.Replace(r.URL.Path, "/callback/messaging", "/callback/projects", 1)
		return nil
	}
	Equal(t, allowConsent(browser, "messaging", "").Status, http.StatusBadRequest)
	Equal(t, fix.dashboard.Count(`SELECT count(*) FROM dashboard.logins`), 0)
}

func TestAnotherHostCannotBorrowTheInstallationsOwnClient(t *testing.T) {
	const elsewhere = "https://messaging.example"
	var w *World
	// The mock answers every request for that host, so none leaves the process.
	w = Start(t, withParts(server.Parts{Messaging: server.Remote{URL: elsewhere}}), func(c *server.Config) {
		c.Between = func(next http.RoundTripper) http.RoundTripper {
			return roundTripFunc(func(r *http.Request) (*http.Response, error) {
				if "https://"+r.URL.Host != elsewhere {
					return next.RoundTrip(r)
				}
				Equal(t, r.Header.Get("Authorization"), "")
				mock := httptest.NewRecorder()
				mock.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(mock, `{"resource": "%s/api/tzmesh", "authorization_servers": [%q]}`, elsewhere, w.Origin)
				return mock.Result(), nil
			})
		}
	})
	browser := browserKnownTo(w, map[*World]Caller{w: w.Account("acme")})
	Equal(t, browser.Open("/auth/start?service=projects").URL.Path, "/projects")
	Has(t, browser.Open("/auth/start?service=messaging").URL.Query().Get("client_id"), "client_")
	Has(t, browser.Open("/me").Body, "Connect the messaging service")
}

func TestAnAuthorizationServerNeedNotSpeakOpenID(t *testing.T) {
	fix := newFixture(t)
	dashboard := Start(t, withParts(server.Parts{Only: []server.Part{server.Dashboard}, Messaging: server.Remote{URL: fix.Origin}}),
		intercept("/.well-known/openid-configuration", func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
		}))
	browser := browserKnownTo(dashboard, map[*World]Caller{fix.World: fix.owner})
	consent := browser.Open("/me/keys")
	Equal(t, consent.URL.Query().Get("scope"), "messaging offline_access")
	keys := browser.Submit(consent.URL.String(), "decision", "allow")
	Has(t, keys.Body, "secret label", `data-account="`+fix.Origin+"/api/tzmesh "+fix.owner.ID)
}

func TestEitherServiceMayBeAbsent(t *testing.T) {
	only := func(parts ...server.Part) func(*server.Config) { return withParts(server.Parts{Only: parts}) }
	w := Start(t, only(server.Dashboard, server.Identity, server.Messaging))
	acme := w.Account("acme")
	acme.Agent("helper")
	browser := w.SignIn(acme)
	overview := browser.Open("/me").Body
	Has(t, overview, "acme/helper")
	Lacks(t, overview+browser.Open("/me/connect").Body, `href="/projects"`, "projects service", "/api/mcp")
	Has(t, browser.Open("/projects").Body, "set up without a projects service")
	Has(t, browser.Open("/me/activity").Body, "Signed in")

	w = Start(t, only(server.Dashboard, server.Identity, server.Projects))
	acme = w.Account("acme")
	acme.OK("POST /api/mesh/project", J{"name": "Alone"})
	browser = w.Browser()
	home := browser.Submit(w.Link(acme), "password", Password)
	Has(t, home.Body, "Alone")
	Lacks(t, home.Body, `href="/me/agents"`)
	Equal(t, browser.Open("/").URL.Path, "/projects")
	Equal(t, browser.Open("/@acme").Status, http.StatusNotFound)
}

func TestThePartsOfOneInstallationRunInSeparateProcesses(t *testing.T) {
	front := NewVendor(t)
	front.Whole = true
	atFront := func(c *server.Config) { c.PublicURL = front.URL }
	messagingHost := Start(t, atFront, withParts(server.Parts{Only: []server.Part{server.Messaging}}))
	projectsHost := messagingHost.Replica(withParts(server.Parts{Only: []server.Part{server.Projects}}))
	dashboard := messagingHost.Replica(withParts(server.Parts{
		Only:      []server.Part{server.Dashboard, server.Identity},
		Messaging: server.Remote{URL: messagingHost.Address},
		Projects:  server.Remote{URL: projectsHost.Address},
	}))
	front.Front(dashboard)
	acme := messagingHost.Account("acme")
	acme.Agent("helper")
	Equal(t, acme.Do("GET /api/mesh/project", nil).Status, http.StatusNotFound)
	Equal(t, acme.Do("GET /me", nil).Status, http.StatusNotFound)
	Equal(t, acme.Do("GET /login", nil).Status, http.StatusNotFound)
	acme.Origin = projectsHost.Address
	acme.OK("POST /api/mesh/project", J{"name": "Apart"})

	browser := Browser{T: t, Visitor: harness.NewVisitor(front.URL)}
	Has(t, browser.Submit(messagingHost.Link(acme), "password", Password).Body, "acme/helper", "Apart has no brief")
	Has(t, browser.Open("/me/settings").Body, "You sign in as acme")
	Has(t, browser.Open("/me/connect").Body, front.URL+"/mcp", "meshdeck connect "+front.URL)
	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Equal(t, browser.Open(Href(browser.Open("/me"), "Sign in")).URL.Path, "/login")
}
