package web_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/web"
)

const (
	countLogins    = `SELECT count(*) FROM dashboard.logins`
	signInFailed   = "That sign-in could not be completed"
	providerIsDown = "The sign-in service did not answer"
)

// oauthRefusal is a token endpoint's answer with this error code.
func oauthRefusal(code string) *http.Response {
	return &http.Response{
		StatusCode: http.StatusBadRequest,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(strings.NewReader(`{"error": "` + code + `"}`)),
	}
}

// editAnswer changes the JSON object that a call is answered with.
func editAnswer(r *http.Request, next http.RoundTripper, edit func(J)) (*http.Response, error) {
	res, err := next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	var answer J
	if err := json.NewDecoder(res.Body).Decode(&answer); err != nil {
		return nil, err
	}
	edit(answer)
	edited := *res
	edited.ContentLength, edited.Body = -1, io.NopCloser(strings.NewReader(toJSON(answer)))
	return &edited, nil
}

// editCallback changes the query with which a browser comes back from signing in.
func editCallback(browser Browser, edit func(url.Values)) {
	browser.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(r.URL.Path, web.CallbackPath) {
			query := r.URL.Query()
			edit(query)
			r.URL.RawQuery = query.Encode()
		}
		return nil
	}
}

func TestABadAnswerFromTheProviderSignsNobodyIn(t *testing.T) {
	var onTokenCall atomic.Pointer[interceptor]
	w := Start(t, Quiet, intercept("/oauth/token", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if handle := onTokenCall.Load(); handle != nil && *handle != nil {
			return (*handle)(r, next)
		}
		return next.RoundTrip(r)
	}))
	browser := w.SignIn(w.Account("acme"))
	w.SQL(`DELETE FROM dashboard.logins`)
	unchanged := func(url.Values) {}
	withoutIDToken := func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		return editAnswer(r, next, func(answer J) { delete(answer, "id_token") })
	}

	for _, test := range []struct {
		name     string
		callback func(url.Values)
		token    interceptor
		says     string
	}{
		{"an error", func(query url.Values) { query.Set("error", "server_error") }, nil, signInFailed},
		{"no issuer, though it promised one", func(query url.Values) { query.Del("iss") }, nil, signInFailed},
		{"an unknown code", func(query url.Values) { query.Set("code", "unknown") }, nil, signInFailed},
		{"no ID token", unchanged, withoutIDToken, signInFailed},
		{"no answer to the code", unchanged, loseAnswer, providerIsDown},
	} {
		t.Run(test.name, func(t *testing.T) {
			editCallback(browser, test.callback)
			onTokenCall.Store(&test.token)
			Has(t, browser.For(t).Open(web.StartPath).Body, test.says)
			Equal(t, w.For(t).Count(countLogins), 0)
		})
	}
}

func TestASecondClickOnASignInSpendsNoCodeAndNeedsALogin(t *testing.T) {
	var tokenCalls atomic.Int32
	fix := newRemoteFixture(t, configuredClient, countCalls("/oauth/token", &tokenCalls))
	browser := fix.signIn()
	fix.dashboard.SQL(`DELETE FROM dashboard.logins`)
	tokenCalls.Store(0)
	var callback string
	editCallback(browser, func(query url.Values) { callback = web.CallbackPath + "?" + query.Encode() })
	Equal(t, browser.Open("/me/keys").URL.Path, "/me/keys")

	Equal(t, browser.Open(callback).URL.Path, "/me/keys")
	fix.dashboard.SQL(`DELETE FROM dashboard.logins`)
	Has(t, browser.Open(callback).Body, "was finished in another tab")
	Equal(t, tokenCalls.Load(), 1)
}

func TestASignInDoesNotStartAtAProviderThatCannotBeUsed(t *testing.T) {
	services := newFixture(t)
	for _, test := range []struct {
		name, field string
		// value replaces the field in the provider's metadata.
		value, says string
	}{
		{"a token endpoint that is not https", "token_endpoint", "ftp://127.0.0.1/token", providerIsDown},
		{"no authorization endpoint", "authorization_endpoint", "", providerIsDown},
		{"no way to register", "registration_endpoint", "", "lets no app register itself"},
		{"a registration that fails", "registration_endpoint", services.Origin + "/oauth/nothing", providerIsDown},
	} {
		t.Run(test.name, func(t *testing.T) {
			editMetadata := func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				return editAnswer(r, next, func(metadata J) { metadata[test.field] = test.value })
			}
			parts := server.Parts{Only: []server.Part{server.Dashboard}, Messaging: server.Remote{URL: services.Origin}}
			dashboard := Start(t, Quiet, withParts(parts), intercept("/.well-known/openid-configuration", editMetadata))
			page := dashboard.Browser().Open("/me")
			Equal(t, page.URL.Path, web.StartPath)
			Has(t, page.Body, test.says)
		})
	}
}

func TestAServiceThatIsDownLeavesTheWayInThroughTheOther(t *testing.T) {
	fix := newRemoteFixture(t, configuredClient)
	fix.projects.Whole = true
	fix.messaging.Fail(breakConnection)
	browser := fix.signIn()
	choice := browser.Open("/projects")
	Has(t, browser.Open(Href(choice, "Sign in to messaging")).Body, "did not say where to sign in")
	Has(t, browser.Open(Href(choice, "Sign in to projects")).Body, "Secret project")
}

func TestAClientThatItsProviderHasForgottenIsRegisteredAgain(t *testing.T) {
	var forgotten atomic.Bool
	refuseOnceForgotten := func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if forgotten.Load() {
			return oauthRefusal("invalid_client"), nil
		}
		return next.RoundTrip(r)
	}
	fix := newRemoteFixture(t, registeredClient, intercept("/oauth/token", refuseOnceForgotten))
	browser := browserKnownTo(fix.dashboard, map[*World]Caller{fix.World: fix.owner})
	clientID := func() string { return browser.Open(web.StartPath + "?service=messaging").URL.Query().Get("client_id") }
	first := clientID()
	allowConsent(browser, "messaging", "")

	forgotten.Store(true)
	fix.SQL(expireAccessTokens)
	Eventually(t, "the browser is signed out", func() bool { return browser.Open("/me/keys").URL.Path == web.StartPath })
	Equal(t, fix.dashboard.Count(countLogins), 0)
	second := clientID()
	Has(t, second, "client_")
	Equal(t, second == first, false)
}

func TestSigningOutFailsAloudWhileItsOwnGrantStands(t *testing.T) {
	var down atomic.Bool
	w := Start(t, Quiet, outage("/oauth/revoke", &down))
	browser := w.SignIn(w.Account("acme"))
	down.Store(true)
	refused := browser.Submit("/auth/sign-out")
	Equal(t, refused.Status, http.StatusServiceUnavailable)
	Has(t, refused.Body, providerIsDown)
	Equal(t, w.Count(countLogins), 1)

	down.Store(false)
	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Equal(t, w.Count(countLogins), 0)
}

func TestSigningOutAgainEndsTheLoginThatAFailureLeft(t *testing.T) {
	w := Start(t, Quiet)
	browser := w.SignIn(w.Account("acme"))
	w.SQL(`CREATE FUNCTION public.fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''failed''; END';
		CREATE TRIGGER fail BEFORE DELETE ON dashboard.logins FOR EACH ROW EXECUTE FUNCTION public.fail()`)
	Equal(t, browser.Submit("/auth/sign-out").Status, http.StatusInternalServerError)

	w.SQL(`DROP TRIGGER fail ON dashboard.logins`)
	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Equal(t, w.Count(countLogins), 0)
}

func TestAProviderElsewhereThatIsDownKeepsNobodySignedIn(t *testing.T) {
	var down atomic.Bool
	fix := newRemoteFixture(t, configuredClient, outage("/oauth/revoke", &down))
	browser := fix.signIn()
	Has(t, browser.Open("/me/keys").Body, "secret label")
	down.Store(true)
	Has(t, browser.Submit("/auth/sign-out").Body, "You are signed out")
	Equal(t, fix.dashboard.Count(countLogins), 0)

	// The provider still knows the browser, so the dashboard asks before it sends it there.
	asked := browser.Open("/me/keys")
	Equal(t, asked.URL.Path, web.StartPath)
	Has(t, browser.Open(Href(asked, "Sign in")).Body, "secret label")
	fix.dashboard.SQL(`DELETE FROM dashboard.logins`)
	Equal(t, browser.Open("/me/keys").URL.Path, "/me/keys")
}

func TestAFormIsKeptWhenItsSessionCannotBeRead(t *testing.T) {
	w := Start(t, Quiet)
	browser := w.SignIn(w.Account("acme"))
	w.SQL(`ALTER TABLE dashboard.sessions RENAME TO unreadable`)
	held := browser.Submit("/me/agents/new", "name", "typed-with-care")
	Equal(t, held.Status, http.StatusInternalServerError)
	Has(t, held.Body, "Not done yet", "typed-with-care")
	Equal(t, browser.Submit("/auth/sign-out").Status, http.StatusInternalServerError)
}

func TestAnUnknownAddressIsPrivateToo(t *testing.T) {
	w := Start(t)
	Equal(t, w.Browser().Open("/nothing/here").URL.Path, "/login")
	page := w.SignIn(w.Account("acme")).Open("/nothing/here")
	Equal(t, page.Status, http.StatusNotFound)
	Has(t, page.Body, "There is no page at this address")
}

func TestWhatCallsAServiceForNobodyIsLimitedByAddress(t *testing.T) {
	const burst = 2
	for _, path := range []string{web.StartPath, "/@acme"} {
		t.Run(path, func(t *testing.T) {
			service := NewVendor(t)
			service.Fail(http.NotFound)
			parts := server.Parts{Only: []server.Part{server.Dashboard}, Messaging: server.Remote{URL: service.URL}}
			dashboard := Start(t, Quiet, withParts(parts), func(c *server.Config) {
				c.Rates.Address = limit.Rate{PerSecond: 0.001, Burst: burst}
			})
			nobody := dashboard.Browser()
			for range burst {
				Equal(t, nobody.Open(path).Status == http.StatusTooManyRequests, false)
			}
			calls := len(service.Calls(""))
			Equal(t, nobody.Open(path).Status, http.StatusTooManyRequests)
			Equal(t, len(service.Calls("")), calls)
		})
	}
}
