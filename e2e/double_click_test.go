package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// doubleClick presses a button again after a gap, while its first answer is still on the way.
// The page does the clicking, since the browser holds back commands during a navigation.
func (p tab) doubleClick(words string, gap time.Duration) {
	p.t.Helper()
	button := fmt.Sprintf(`[...document.querySelectorAll("button")]
		.find((e) => (e.innerText.trim() || e.title || e.ariaLabel) === %q)`, words)
	p.until(button)
	Check(p.t, p.Leave(func() error {
		_, err := chrome.Eval[int](p.Tab, fmt.Sprintf(`{ const b = %s; setTimeout(() => b.click()); setTimeout(() => b.click(), %d) }`,
			button, gap.Milliseconds()))
		return err
	}))
}

func TestADoubleClickOnASlowNetworkSignsInAndOut(t *testing.T) {
	t.Parallel()
	const latency = 300 * time.Millisecond
	s := serve(t)
	p := newTab(browser, t, s.Origin, chromedp.WithNewBrowserContext())
	Check(t, p.SetNetwork(latency, false))

	Check(t, p.Do(chromedp.Navigate(s.Link)))
	p.fill("Handle", "acme")
	p.fill("Password", "the first one")
	// By the second click the link is spent, and the sign-in's redirects are under way.
	p.doubleClick("Create account", 3*latency)
	p.sees("Welcome, acme.")

	Check(t, p.Do(chromedp.Navigate(s.command("account", "link", "acme"))))
	p.fill("Password", Password)
	p.doubleClick("Save and sign in", 2*latency)
	p.sees("Welcome, acme.")

	p.doubleClick("Sign out", latency/2)
	p.sees("You are signed out")
	p.follow("Sign in")
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.doubleClick("Sign in", 2*latency)
	p.sees("Welcome, acme.")

	nobody := Caller{T: t, Origin: s.Origin}
	app := nobody.Do("POST /oauth/register", J{
		"client_name":                "Editor",
		"redirect_uris":              []string{s.Origin + "/health"},
		"token_endpoint_auth_method": "none",
	})
	id := app.Get("client_id").Str
	device := Browser{T: t, Visitor: harness.NewVisitor(s.Origin)}.Submit("/oauth/device", "client_id", id)
	Check(t, p.Do(chromedp.Navigate(gjson.Get(device.Body, "verification_uri_complete").Str)))
	p.doubleClick("Allow", latency/2)
	p.sees("You can go back to your device")

	Check(t, p.Do(chromedp.Navigate(s.Origin+"/oauth/authorize?response_type=code&"+
		"code_challenge_method=S256&code_challenge=any&client_id="+
		id+"&redirect_uri="+s.Origin+"/health")))
	p.doubleClick("Allow", latency/2)
	p.until(`location.search.includes("code=")`)

	owner := nobody.With(s.command("account", "token", "acme"))
	grants := owner.OK("POST /api/identity/grants", nil)
	Equal(t, grants.Get("apps.#").Int(), 2)
	Equal(t, grants.Get("browsers.#").Int(), 1)
}
