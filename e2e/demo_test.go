package e2e_test

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheDemoFillsEveryPageKeepsMovingAndIsAccessible(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	demo, err := program.Start(t.Context(), "demo", "--listen", "127.0.0.1:0", "--data-dir", dir)
	Check(t, err)
	t.Cleanup(func() {
		Check(t, demo.Stop(os.Interrupt))
		Lacks(t, demo.Output(), "level=")
		left, err := os.ReadDir(dir)
		Check(t, err)
		Equal(t, len(left), 0)
	})
	p := newTab(browser, t, demo.Origin, chromedp.WithNewBrowserContext())
	Check(t, p.Do(chromedp.Navigate(demo.Origin+"/me")))
	p.checkAccessibility("sign-in")
	Check(t, p.Do(chromedp.Navigate(demo.Link)))
	p.follow("Open the dashboard")
	p.sees("Connected", "in your inbox", "unused for 30 days", "Waiting for you", "Hears at its next turn", "Round yen to whole units")

	const bars = `[...document.querySelectorAll(".chart rect title")].map((bar) => Number(bar.textContent.split(": ")[1]))`
	Equal(t, evalAs[bool](p, bars+`.every(Boolean)`), true)
	p.open("/me/agents")
	p.follow("acme/reviewer")
	Equal(t, evalAs[bool](p, `Math.max(...`+bars+`) < 50`), true)
	p.open("/me/moderation/decisions")
	Equal(t, evalAs[bool](p, bars+`.filter(Boolean).length > 30`), true)
	p.open("/me/activity")
	const newestFirst = `[...document.querySelectorAll("td time")].every((at, i, all) => !i || at.dateTime <= all[i - 1].dateTime)`
	Equal(t, evalAs[bool](p, newestFirst), true)
	p.open("/me/messages")
	p.eval(`window.before = document.querySelector(".rows").textContent`)
	p.until(`document.querySelector(".rows").textContent !== window.before`)

	for i, stop := range chrome.Tour {
		t.Run(stop.Name, func(t *testing.T) {
			Check(t, p.Reach(demo.Origin, stop))
			// axe takes several times as long as reaching a stop.
			if *everyLook || i%3 == 0 {
				p.in(t).checkAccessibility(stop.Name)
			}
		})
	}
}

func TestEmptyPagesAreAccessible(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	for _, path := range []string{
		"/me", "/me/inbox", "/me/agents", "/me/keys", "/me/messages", "/me/channels", "/me/directory", "/me/search", "/me/connect",
		"/me/settings", "/me/moderation", "/projects",
	} {
		t.Run(path, func(t *testing.T) {
			p.in(t).open(path)
			p.in(t).checkAccessibility(path)
		})
	}
	id := owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	p.open("/projects/" + id + "/board")
	p.sees("No tickets yet", "Write the brief")
	p.checkAccessibility("an empty board")
	owner.In(id).OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	owner.In(id).OK("POST /api/mesh/ticket", Ticket())
	p.sees("New ticket", "Add retry", "Drag a ticket")
}
