package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

const expireAccessTokens = `UPDATE identity.tokens SET expires_at = now() WHERE expires_at < now() + interval '2 hours'`

func TestTwentyRequestsOnTwoReplicasRefreshOnce(t *testing.T) {
	var tokenCalls atomic.Int32
	w := Start(t, countCalls("/oauth/token", &tokenCalls))
	browser := w.SignIn(w.Account("acme"))
	addresses := []string{w.Address, w.Replica().Address}
	w.SQL(expireAccessTokens)
	tokenCalls.Store(0)
	var pages []<-chan harness.Answer
	for i := range 20 {
		pages = append(pages, Later(func() harness.Answer { return browser.Open(addresses[i%2] + "/me/agents") }))
	}
	for _, page := range pages {
		got := Receive(t, page)
		Equal(t, got.URL.Path, "/me/agents")
		Equal(t, got.Status, http.StatusOK)
	}
	Equal(t, tokenCalls.Load(), 1)
}

func TestARefreshThatTimesOutKeepsTheSignIn(t *testing.T) {
	var lose atomic.Bool
	w := Start(t, Quiet, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if lose.Load() {
			return loseAnswer(r, next)
		}
		return next.RoundTrip(r)
	}))
	browser := w.SignIn(w.Account("acme"))
	w.SQL(expireAccessTokens)
	lose.Store(true)
	Has(t, browser.Open("/me/agents").Body, "The sign-in service did not answer")
	lose.Store(false)
	Has(t, browser.Open("/me/agents").Body, "No agents yet")
	Equal(t, w.Count(`SELECT count(*) FROM identity.grants WHERE client_id = 'dashboard'`), 1)
}

func TestSigningOutClosesStreamsOnEveryReplicaAndStaysOut(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	browser, elsewhere := w.SignIn(acme), w.Browser()
	elsewhere.Fill(elsewhere.Open("/me"), "login", "acme", "password", Password)
	onReplica := w.Replica().Browser()
	onReplica.Jar = browser.Jar
	closing, staying := onReplica.Watch("/me"), elsewhere.Watch("/me")
	origin, _ := url.Parse(w.Origin)
	cookies := browser.Jar.Cookies(origin)
	w.SQL(`CREATE TABLE public.kept AS TABLE dashboard.sessions`)

	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Receive(t, closing.Ended)
	// A request that was running saves its session again, and its cookies are replayed.
	w.SQL(`INSERT INTO dashboard.sessions TABLE public.kept ON CONFLICT DO NOTHING`)
	browser.Jar.SetCookies(origin, cookies)
	Equal(t, browser.Open("/me").URL.Path, "/login")

	acme.Agent("still-live")
	staying.Await("acme/still-live")
}

func TestSigningOutHoldsWhenTheDashboardHadAlreadyForgottenTheBrowser(t *testing.T) {
	w := Start(t)
	browser := w.SignIn(w.Account("acme"))
	w.SQL(`DELETE FROM dashboard.logins`)
	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Equal(t, browser.Open("/me").URL.Path, "/login")
}

func TestTheCallbackChecksStateAndIssuerBeforeSpendingTheCode(t *testing.T) {
	var tokenCalls atomic.Int32
	w := Start(t, countCalls("/oauth/token", &tokenCalls))
	browser := w.SignIn(w.Account("acme"))
	tamper := func(path, name string) {
		browser.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
			if query := r.URL.Query(); r.URL.Path == path {
				query.Set(name, "forged")
				r.URL.RawQuery = query.Encode()
			}
			return nil
		}
	}
	for _, name := range []string{"state", "iss"} {
		t.Run(name, func(t *testing.T) {
			tamper("/auth/callback", name)
			Equal(t, browser.Open("/auth/start").Status, http.StatusBadRequest)
			Equal(t, tokenCalls.Load(), 1)
		})
	}
	tamper("/oauth/authorize", "nonce")
	Equal(t, browser.Open("/auth/start").Status, http.StatusBadRequest)
	Has(t, w.Browser().Open("/auth/callback?code=x&state=").Body, "blocks cookies")
}

func TestASignInRenewsTheSessionAndReturnsOnlyToALocalPath(t *testing.T) {
	w := Start(t)
	browser := w.SignIn(w.Account("acme"))
	for next, want := range map[string]string{
		"/me/keys":            "/me/keys",
		"//example.com":       "/me",
		`/\example.com`:       "/me",
		"https://example.com": "/me",
	} {
		t.Run(next, func(t *testing.T) {
			w, browser := w.For(t), browser.For(t)
			before := w.Dump()
			Equal(t, browser.Open("/auth/start?next="+url.QueryEscape(next)).URL.String(), w.Origin+want)
			Equal(t, w.Count(`SELECT count(*) FROM dashboard.sessions WHERE strpos($1, encode(hash, 'hex')) = 0`, before), 1)
			Equal(t, w.Count(`SELECT count(*) FROM dashboard.sessions`), 1)
		})
	}
}

func TestAVisitorCreatesNoRow(t *testing.T) {
	w := Start(t)
	before := w.Dump()
	Equal(t, w.Browser().Open("/").URL.Path, "/login")
	Equal(t, w.Dump(), before)
}

func TestTokensAreEncryptedAndLosingTheKeyOnlySignsOut(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.Agent("kept")
	browser := w.SignIn(acme)
	Equal(t, w.Count(`SELECT count(*) FROM dashboard.logins WHERE position('mdk_' IN tokens) > 0`), 0)

	rekeyed := w.Replica(func(c *server.Config) { c.Key, c.PublicURL = NewKey(t), "" })
	origin, _ := url.Parse(w.Origin)
	moved, _ := url.Parse(rekeyed.Origin)
	other := rekeyed.Browser()
	for _, cookie := range browser.Jar.Cookies(origin) {
		name := strings.Replace(cookie.Name, origin.Port(), moved.Port(), 1)
		other.Jar.SetCookies(moved, []*http.Cookie{{Name: name, Value: cookie.Value}})
	}
	login := other.Open("/me")
	Equal(t, login.URL.Path, "/login")
	Has(t, other.Fill(login, "login", "acme", "password", Password).Body, "acme/kept")
}
