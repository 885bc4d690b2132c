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

func running(parts server.Parts) func(*server.Config) {
	return func(c *server.Config) { c.Parts, c.Parts.PollEvery = parts, pollEvery }
}

// far is a dashboard on one server, and an estate on another behind a proxy for each service.
type far struct {
	estate
	dashboard           *World
	messaging, projects *Vendor
}

// newFar gives the dashboard a configured client, or leaves it to register.
func newFar(t *testing.T, configured bool, adjust ...func(*server.Config)) far {
	f := far{messaging: NewVendor(t), projects: NewVendor(t)}
	at := func(v *Vendor) server.Remote {
		if configured {
			return server.Remote{URL: v.URL, ClientID: "dashboard", ClientSecret: clientSecret}
		}
		return server.Remote{URL: v.URL}
	}
	parts := server.Parts{Messaging: at(f.messaging), Projects: at(f.projects)}
	f.dashboard = Start(t, append([]func(*server.Config){Quiet, running(parts)}, adjust...)...)
	var services server.Parts
	if configured {
		services = server.Parts{DashboardURL: f.dashboard.Origin, DashboardSecret: clientSecret}
	}
	f.estate = newEstate(t, running(services))
	f.messaging.Front(f.World)
	f.projects.Front(f.World)
	return f
}

// known returns a browser of the dashboard's that each of these servers knows as its account.
func known(dashboard *World, accounts map[*World]Caller) Browser {
	b := dashboard.Browser()
	for w, owner := range accounts {
		link, err := w.Accounts.Link(w.T.Context(), identity.Account{ID: owner.ID}, identity.SignIn)
		Check(w.T, err)
		b.Submit(w.Origin + link)
	}
	return b
}

// allow connects a service that asks for consent.
func allow(b Browser, service, project string) harness.Answer {
	b.T.Helper()
	consent := b.Open("/auth/start?service=" + service)
	Has(b.T, consent.Body, "Meshdeck at "+strings.TrimPrefix(b.Origin, "http://"))
	return b.Submit(consent.URL.String(), "decision", "allow", "project", project, "access", "write")
}

func (f far) signIn(configured bool) Browser {
	b := known(f.dashboard, map[*World]Caller{f.World: f.owner})
	if !configured {
		allow(b, "messaging", "")
		allow(b, "projects", f.ids["project"])
	}
	return b
}

func TestADashboardElsewhereWithItsOwnClientHasEverything(t *testing.T) {
	f := newFar(t, true)
	f.messaging.Whole, f.projects.Whole = true, true
	b := f.dashboard.Browser()
	login := b.Open("/me/keys")
	OldEqual(t, login.URL.Host, strings.TrimPrefix(f.Origin, "http://"))
	Has(t, login.Header.Get("Content-Security-Policy"), "form-action 'self' "+f.dashboard.Origin+";")
	b = f.signIn(true)
	Has(t, b.Open("/me/agents").Body, "acme/secret-agent", "Stop all")
	Has(t, b.Open("/projects").Body, "Secret project", "New project")
	Has(t, b.Open("/me/settings").Body, "You sign in as acme", "This browser")
	Has(t, b.Open("/me/connect").Body, f.messaging.URL+"/mcp", f.projects.URL+"/api/mcp")

	stream := b.Watch("/me/messages")
	f.agent.Say("acme", "pushed, not polled")
	stream.Await("pushed, not polled")
	f.SQL(expireAccessTokens)
	Has(t, b.Open("/me/keys").Body, "secret label")
	OldEqual(t, len(f.messaging.Calls("/api/tzmesh/export")), 0)

	Has(t, b.Submit("/auth/sign-out").Body, "You are signed out")
	Receive(t, stream.Ended)
	OldEqual(t, f.Count(`SELECT count(*) FROM identity.grants WHERE client_id = 'dashboard'`), 0)
	OldEqual(t, b.Open(Href(b.Open("/me"), "Sign in")).URL.Path, "/login")
}

func TestEachIssuerIsConnectedByItself(t *testing.T) {
	agents, work := newEstate(t), newEstate(t)
	parts := server.Parts{Messaging: server.Remote{URL: agents.Origin}, Projects: server.Remote{URL: work.Origin}}
	dashboard := Start(t, running(parts))
	b := known(dashboard, map[*World]Caller{agents.World: agents.owner, work.World: work.owner})
	Has(t, b.Open("/me").Body, "Sign in to messaging", "Sign in to projects")
	Has(t, b.Submit(b.Open("/auth/start?service=projects").URL.String(), "decision", "deny").Body, "You did not let the dashboard in")

	Has(t, allow(b, "projects", work.ids["project"]).Body, "Secret project")
	unconnected := b.Open("/me/keys")
	Has(t, unconnected.Body, "Connect the messaging service")
	Lacks(t, unconnected.Body, `class="count"`, "No keys")
	Has(t, b.Watch("/projects").Text(), `"live"`)
	Has(t, b.Open("/me/search?q=secret").Body, "Secret project", "The messaging service is not connected")

	consent := b.Open(Href(unconnected, "Connect messaging"))
	back := b.Submit(consent.URL.String(), "decision", "allow")
	OldEqual(t, back.URL.Path, "/me/keys")
	Has(t, back.Body, "secret label")
	Has(t, b.Open("/projects").Body, "Secret project")

	// Replicas share the registrations, and each grant is renewed at its own issuer.
	other := dashboard.Replica().Browser()
	other.Jar = b.Jar
	other.Open("/auth/start?service=messaging")
	agents.SQL(expireAccessTokens)
	work.SQL(expireAccessTokens)
	Has(t, other.Open("/me/search?q=secret").Body, "Secret project", "acme/secret-agent")
	OldEqual(t, []int{agents.Count(`SELECT count(*) FROM identity.clients`), work.Count(`SELECT count(*) FROM identity.clients`)}, []int{1, 1})
	Lacks(t, dashboard.Dump(), "mdk_", "6d646b5f")

	agents.SQL(`DELETE FROM identity.grants WHERE client_id <> 'personal'`)
	Eventually(t, "messaging is disconnected", func() bool { return strings.Contains(b.Open("/me/keys").Body, "Connect the messaging service") })
	Has(t, b.Open("/projects").Body, "Secret project")

	Has(t, b.Submit("/auth/sign-out").Body, "You are signed out")
	OldEqual(t, work.Count(`SELECT count(*) FROM identity.grants WHERE client_id LIKE 'client\_%'`), 0)
	OldEqual(t, b.Open("/projects").URL.Path, "/auth/start")
}

func TestACodeAtAnotherServicesRedirectIsNotSpent(t *testing.T) {
	f := newFar(t, false)
	b := known(f.dashboard, map[*World]Caller{f.World: f.owner})
	b.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		r.URL.Path = strings.Replace(r.URL.Path, "/callback/messaging", "/callback/projects", 1)
		return nil
	}
	OldEqual(t, []int{allow(b, "messaging", "").Status, f.dashboard.Count(`SELECT count(*) FROM dashboard.logins`)}, []int{400, 0})
}

func TestAnotherHostCannotBorrowTheInstallationsOwnClient(t *testing.T) {
	const elsewhere = "https://messaging.example"
	var w *World
	// The mock answers every request for that host, so none leaves the process.
	w = Start(t, running(server.Parts{Messaging: server.Remote{URL: elsewhere}}), func(c *server.Config) {
		c.Between = func(next http.RoundTripper) http.RoundTripper {
			return roundTrip(func(r *http.Request) (*http.Response, error) {
				if "https://"+r.URL.Host != elsewhere {
					return next.RoundTrip(r)
				}
				OldEqual(t, r.Header.Get("Authorization"), "")
				mock := httptest.NewRecorder()
				mock.Header().Set("Content-Type", "application/json")
				fmt.Fprintf(mock, `{"resource": "%s/api/tzmesh", "authorization_servers": [%q]}`, elsewhere, w.Origin)
				return mock.Result(), nil
			})
		}
	})
	b := known(w, map[*World]Caller{w: w.Account("acme")})
	OldEqual(t, b.Open("/auth/start?service=projects").URL.Path, "/projects")
	Has(t, b.Open("/auth/start?service=messaging").URL.Query().Get("client_id"), "client_")
	Has(t, b.Open("/me").Body, "Connect the messaging service")
}

func TestAnAuthorizationServerNeedNotSpeakOpenID(t *testing.T) {
	e := newEstate(t)
	dashboard := Start(t, running(server.Parts{Only: []server.Part{server.Dashboard}, Messaging: server.Remote{URL: e.Origin}}),
		intercept("/.well-known/openid-configuration", func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
		}))
	b := known(dashboard, map[*World]Caller{e.World: e.owner})
	consent := b.Open("/me/keys")
	OldEqual(t, consent.URL.Query().Get("scope"), "offline_access")
	Has(t, b.Submit(consent.URL.String(), "decision", "allow").Body, "secret label", `data-account="`+e.Origin+"/api/tzmesh "+e.owner.ID)
}

func TestEitherServiceMayBeAbsent(t *testing.T) {
	only := func(parts ...server.Part) func(*server.Config) { return running(server.Parts{Only: parts}) }
	w := Start(t, only(server.Dashboard, server.Identity, server.Messaging))
	acme := w.Account("acme")
	acme.Agent("helper")
	b := w.SignIn(acme)
	overview := b.Open("/me").Body
	Has(t, overview, "acme/helper")
	Lacks(t, overview+b.Open("/me/connect").Body, `href="/projects"`, "projects service", "/api/mcp")
	Has(t, b.Open("/projects").Body, "set up without a projects service")
	Has(t, b.Open("/me/activity").Body, "Signed in")

	w = Start(t, only(server.Dashboard, server.Identity, server.Projects))
	acme = w.Account("acme")
	acme.OK("POST /api/mesh/project", J{"name": "Alone"})
	b = w.Browser()
	home := b.Submit(w.Link(acme), "password", Password)
	Has(t, home.Body, "Alone")
	Lacks(t, home.Body, `href="/me/agents"`)
	OldEqual(t, []any{b.Open("/").URL.Path, b.Open("/@acme").Status}, []any{"/projects", 404})
}

func TestThePartsOfOneInstallationRunApart(t *testing.T) {
	front := NewVendor(t)
	front.Whole = true
	at := func(c *server.Config) { c.PublicURL = front.URL }
	agents := Start(t, at, running(server.Parts{Only: []server.Part{server.Messaging}}))
	work := agents.Replica(running(server.Parts{Only: []server.Part{server.Projects}}))
	pages := agents.Replica(running(server.Parts{
		Only: []server.Part{server.Dashboard, server.Identity}, Messaging: server.Remote{URL: agents.Address}, Projects: server.Remote{URL: work.Address},
	}))
	front.Front(pages)
	acme := agents.Account("acme")
	acme.Agent("helper")
	OldEqual(t, []int{acme.Do("GET /api/mesh/project", nil).Status, acme.Do("GET /me", nil).Status, acme.Do("GET /login", nil).Status}, []int{404, 404, 404})
	acme.Origin = work.Address
	acme.OK("POST /api/mesh/project", J{"name": "Apart"})

	b := Browser{T: t, Visitor: harness.NewVisitor(front.URL)}
	Has(t, b.Submit(agents.Link(acme), "password", Password).Body, "acme/helper", "Apart has no brief")
	Has(t, b.Open("/me/settings").Body, "You sign in as acme")
	Has(t, b.Open("/me/connect").Body, front.URL+"/mcp")
	Has(t, b.Submit("/auth/sign-out").Body, "You are signed out")
	OldEqual(t, b.Open(Href(b.Open("/me"), "Sign in")).URL.Path, "/login")
}
