package e2e_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func serveWith(t *testing.T, flags ...string) *site {
	s := &site{t: t, dir: t.TempDir()}
	var err error
	s.Process, err = program.Start(t.Context(), append([]string{"serve", "--data-dir", s.dir}, flags...)...)
	Check(t, err)
	t.Cleanup(func() { _ = s.Stop(os.Interrupt) })
	return s
}

// A browser applies the content security policy to a form's redirects, which here cross origins.
func TestABrowserSignsInToADashboardSeparateFromItsServices(t *testing.T) {
	t.Parallel()
	free, err := server.Listen(t.Context(), "127.0.0.1:0")
	Check(t, err)
	address, secret := free.Addr().String(), strings.Repeat("s", 32)
	services := serveWith(t, "--listen", "127.0.0.1:0", "--dashboard-url", "http://"+address, "--dashboard-client-secret", secret)
	Check(t, free.Close())
	dashboard := serveWith(t, "--listen", address, "--only", "dashboard",
		"--messaging-url", " "+strings.ToUpper(services.Origin)+"/",
		"--messaging-client-id", "dashboard", "--messaging-client-secret", secret)
	Equal(t, dashboard.Link, "")

	p := newTab(browser, t, dashboard.Origin, chromedp.WithNewBrowserContext())
	Check(t, p.Do(chromedp.Navigate(services.Link)))
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.follow("Create account")
	p.sees("Connect your first agent")
	Caller{T: t, Origin: services.Origin, Token: services.command("account", "token", "acme")}.Agent("helper")
	p.sees("Agents now", "helper")

	p.follow("Sign out")
	p.sees("You are signed out")
	p.follow("Sign in")
	p.follow("Sign in")
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.follow("Sign in")
	p.sees("Agents now", "helper")
}

func TestThePagesForServicesElsewhereAreAccessible(t *testing.T) {
	t.Parallel()
	demo, err := program.Start(t.Context(), "demo", "--listen", "127.0.0.1:0", "--data-dir", t.TempDir())
	Check(t, err)
	t.Cleanup(func() { _ = demo.Stop(os.Interrupt) })
	// A dashboard that registers itself has only the documented calls, so the proxies need hide nothing.
	messaging, projects := NewVendor(t), NewVendor(t)
	for _, vendor := range []*Vendor{messaging, projects} {
		vendor.Whole = true
		vendor.Front(&World{Address: demo.Origin})
	}
	dashboard := serveWith(t, "--listen", "127.0.0.1:0",
		"--messaging-url", messaging.URL, "--projects-url", projects.URL, "--poll-every", "1s")
	p := newTab(browser, t, dashboard.Origin, chromedp.WithNewBrowserContext())
	Check(t, p.Do(chromedp.Navigate(demo.Link)))
	p.follow("Open the dashboard")
	check := func(path, words string) {
		Check(t, p.Do(chromedp.Navigate(dashboard.Origin+path)))
		p.sees(words)
		p.checkAccessibility(path + " with " + words)
	}
	check("/me", "Each service has its own sign-in")
	p.follow("Sign in to messaging")
	p.follow("Allow")
	check("/projects", "Connect projects")
	p.follow("Connect projects")
	p.follow("Allow")
	check("/projects", "This sign-in is for one project")
	check("/me/moderation", "keeps no cases")
	check("/me/agents/stop", "Not available here")

	p.open("/me/agents")
	messaging.Fail(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	p.sees("Not live")
	check("/me", "will be back here")
	check("/me/settings", "will be back here")
	check("/me/agents", "This page is unavailable")
	messaging.Fail(nil)
	p.sees("acme/reviewer")
}

func TestPartsThatCannotWorkAreRefusedInOneLine(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--only dashboard":           "needs a service",
		"--only dashboard,messaging": "add identity",
		"--only mail":                `not "mail"`,
		"--only dashboard,messaging --messaging-url http://127.0.0.1:1": "leave it out of --only",
		"--projects-url projects.example":                               "--projects-url",
		"--messaging-client-id dashboard":                               "needs --messaging-url",
		"--dashboard-url http://127.0.0.1:1":                            "go together",
		"--dashboard-client-secret short":                               "32 characters",
	} {
		t.Run(flags, func(t *testing.T) {
			args := append([]string{"serve", "--listen", "127.0.0.1:0", "--data-dir", t.TempDir()}, strings.Fields(flags)...)
			Has(t, refused(t, args...), want)
		})
	}
}
