package web_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// intercept puts a function between the dashboard and what it calls at paths with this prefix.
func intercept(prefix string, f func(r *http.Request, next http.RoundTripper) (*http.Response, error)) func(*server.Config) {
	return func(c *server.Config) {
		c.Between = func(next http.RoundTripper) http.RoundTripper {
			return roundTrip(func(r *http.Request) (*http.Response, error) {
				if strings.HasPrefix(r.URL.Path, prefix) {
					return f(r, next)
				}
				return next.RoundTrip(r)
			})
		}
	}
}

// loseAnswer lets a request take effect, and then loses its answer.
func loseAnswer(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	res, err := next.RoundTrip(r)
	if err == nil {
		err = errors.Join(errors.New("timed out"), res.Body.Close())
	}
	return nil, err
}

const expireAccessTokens = `UPDATE identity.tokens SET expires_at = now() WHERE expires_at < now() + interval '2 hours'`

func TestTwentyRequestsOnTwoReplicasRefreshOnce(t *testing.T) {
	var trades atomic.Int32
	w := Start(t, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		trades.Add(1)
		return next.RoundTrip(r)
	}))
	b := w.SignIn(w.Account("acme"))
	addresses := []string{w.Address, w.Replica().Address}
	w.SQL(expireAccessTokens)
	trades.Store(0)
	var pages []<-chan harness.Answer
	for i := range 20 {
		pages = append(pages, Later(func() harness.Answer { return b.Open(addresses[i%2] + "/me/agents") }))
	}
	for _, page := range pages {
		got := Receive(t, page)
		OldEqual(t, []any{got.URL.Path, got.Status}, []any{"/me/agents", 200})
	}
	OldEqual(t, trades.Load(), 1)
}

func TestARefreshThatTimesOutKeepsTheSignIn(t *testing.T) {
	var lose atomic.Bool
	w := Start(t, Quiet, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if lose.Load() {
			return loseAnswer(r, next)
		}
		return next.RoundTrip(r)
	}))
	b := w.SignIn(w.Account("acme"))
	w.SQL(expireAccessTokens)
	lose.Store(true)
	Has(t, b.Open("/me/agents").Body, "The sign-in service did not answer")
	lose.Store(false)
	Has(t, b.Open("/me/agents").Body, "No agents yet")
	OldEqual(t, w.Count(`SELECT count(*) FROM identity.grants WHERE client_id = 'dashboard'`), 1)
}

func TestSigningOutClosesStreamsOnEveryReplicaAndStaysOut(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	b, elsewhere := w.SignIn(acme), w.Browser()
	elsewhere.Fill(elsewhere.Open("/me"), "login", "acme", "password", Password)
	onReplica := w.Replica().Browser()
	onReplica.Jar = b.Jar
	closing, staying := onReplica.Watch("/me"), elsewhere.Watch("/me")
	origin, _ := url.Parse(w.Origin)
	cookies := b.Jar.Cookies(origin)
	w.SQL(`CREATE TABLE public.kept AS TABLE dashboard.sessions`)

	Has(t, b.Submit("/auth/sign-out").Body, "You are signed out")
	Receive(t, closing.Ended)
	// A request that was running saves its session again, and its cookies are replayed.
	w.SQL(`INSERT INTO dashboard.sessions TABLE public.kept ON CONFLICT DO NOTHING`)
	b.Jar.SetCookies(origin, cookies)
	OldEqual(t, b.Open("/me").URL.Path, "/login")

	acme.Agent("still-live")
	staying.Await("acme/still-live")
}

func TestSigningOutHoldsWhenTheDashboardHadAlreadyForgottenTheBrowser(t *testing.T) {
	w := Start(t)
	b := w.SignIn(w.Account("acme"))
	w.SQL(`DELETE FROM dashboard.logins`)
	Has(t, b.Submit("/auth/sign-out").Body, "You are signed out")
	OldEqual(t, b.Open("/me").URL.Path, "/login")
}

func TestTheCallbackChecksStateAndIssuerBeforeSpendingTheCode(t *testing.T) {
	var trades atomic.Int32
	w := Start(t, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		trades.Add(1)
		return next.RoundTrip(r)
	}))
	b := w.SignIn(w.Account("acme"))
	tamper := func(path, name string) {
		b.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
			if query := r.URL.Query(); r.URL.Path == path {
				query.Set(name, "forged")
				r.URL.RawQuery = query.Encode()
			}
			return nil
		}
	}
	for _, name := range []string{"state", "iss"} {
		tamper("/auth/callback", name)
		OldEqual(t, []any{b.Open("/auth/start").Status, trades.Load()}, []any{400, 1})
	}
	tamper("/oauth/authorize", "nonce")
	OldEqual(t, b.Open("/auth/start").Status, 400)
	Has(t, w.Browser().Open("/auth/callback?code=x&state=").Body, "blocks cookies")
}

func TestASignInRenewsTheSessionAndReturnsOnlyToALocalPath(t *testing.T) {
	w := Start(t)
	b := w.SignIn(w.Account("acme"))
	for next, want := range map[string]string{"/me/keys": "/me/keys", "//example.com": "/me", `/\example.com`: "/me", "https://example.com": "/me"} {
		before := w.Dump()
		OldEqual(t, b.Open("/auth/start?next="+url.QueryEscape(next)).URL, w.Origin+want)
		OldEqual(t, w.Count(`SELECT count(*) FROM dashboard.sessions WHERE strpos($1, token) = 0`, before), 1)
		OldEqual(t, w.Count(`SELECT count(*) FROM dashboard.sessions`), 1)
	}
}

func TestAVisitorCreatesNoRow(t *testing.T) {
	w := Start(t)
	before := w.Dump()
	OldEqual(t, w.Browser().Open("/").URL.Path, "/login")
	OldEqual(t, w.Dump(), before)
}

func TestTokensAreEncryptedAndLosingTheKeyOnlySignsOut(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.Agent("kept")
	b := w.SignIn(acme)
	OldEqual(t, w.Count(`SELECT count(*) FROM dashboard.logins WHERE position('mdk_' IN tokens) > 0`), 0)

	rekeyed := w.Replica(func(c *server.Config) { c.Key, c.PublicURL = NewKey(t), "" })
	origin, _ := url.Parse(w.Origin)
	moved, _ := url.Parse(rekeyed.Origin)
	other := rekeyed.Browser()
	for _, cookie := range b.Jar.Cookies(origin) {
		other.Jar.SetCookies(moved, []*http.Cookie{{Name: strings.Replace(cookie.Name, origin.Port(), moved.Port(), 1), Value: cookie.Value}})
	}
	login := other.Open("/me")
	OldEqual(t, login.URL.Path, "/login")
	Has(t, other.Fill(login, "login", "acme", "password", Password).Body, "acme/kept")
}
