package e2e_test

import (
	"os"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAPageSaysWhenItIsNotLiveAndCatchesUpAcrossACrash(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	bot.Say("acme", "acknowledged before the crash")
	p.open("/me/messages")
	defer p.withoutReload()()

	_ = s.Stop(os.Kill)
	p.sees("Not live")
	s.restart()
	for _, text := range []string{"one", "two", "three"} {
		bot.Say("acme", text)
	}
	p.until(`[...document.querySelectorAll(".message .words")]
		.map((m) => m.textContent.trim()).join() === "acknowledged before the crash,one,two,three"`)
	p.stopsSeeing("Not live")
}

func TestAFormSentToAStoppedServerKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s, _, p := signedIn(t)
	p.openDialog("New agent")
	p.fill("Name", "patient")
	Check(t, s.Stop(os.Interrupt))
	p.click("Create agent")
	p.sees("Meshdeck did not answer")
	s.restart()
	p.click("Create agent")
	p.sees("This key serves acme/patient")
}

func TestTenTabsInOneWindow(t *testing.T) {
	t.Parallel()
	s := serve(t)
	owner, link := s.account("acme")
	first := s.signInWith(wholeBrowser(t), link)
	owner.Agent("bot", J{"label": "doomed"})
	first.open("/me/keys")
	last := first
	for range 9 {
		opened, err := chromedp.CallBrowser(first.Context, target.CreateTarget,
			target.CreateTargetParams{URL: "about:blank", BrowserContextID: chromedp.FromContext(first.Context).BrowserContextID})
		Check(t, err)
		last = newTab(first.Context, t, first.origin, chromedp.WithTargetID(opened.TargetID))
		last.open("/me/keys")
	}
	last.openDialog("End key")
	last.click("End key")
	last.sees("No keys here")

	_, err := chromedp.Call(first.Context, page.BringToFront, struct{}{})
	Check(t, err)
	first.sees("No keys here")
}

func TestTimesAreInTheReadersZoneAndTheThemeCanBeChosen(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	owner.Agent("bot").Say("acme", "hello")
	_, err := chromedp.Call(p.Context, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	Check(t, err)
	p.open("/me/messages")
	p.until(`document.querySelector("time").title.endsWith("JST")`)

	Check(t, p.Look(1440, "light"))
	p.click("Dark theme")
	Equal(t, p.eval("location.pathname"), "/me/messages")
	Equal(t, p.eval("getComputedStyle(document.body).backgroundColor"), "rgb(19, 20, 22)")

	// This is what a proxy answers while the server restarts.
	p.eval(`const real = fetch
		window.fetch = async (url, options) => url === document.getElementById("theme").action ?
			new Response("Bad gateway", {status: 502}) : real(url, options); true`)
	p.click("Light theme")
	p.sees("this theme may not be kept")
	Equal(t, evalAs[bool](p, `document.querySelector("meta[name=theme-color]") !== null`), true)
}

func TestFormsWorkWithScriptsOff(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	_, err := chromedp.Call(p.Context, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	Check(t, err)
	Check(t, p.Do(chromedp.Navigate(p.origin+"/me/agents")))
	p.follow("New agent")
	p.fill("Name", "plain")
	p.follow("Create agent")
	key := owner.With(p.secret())
	p.follow("Done")
	p.follow("End key")
	p.follow("End key")
	p.sees("The key has ended")
	key.Refused("credential_refused", "read", nil)
	Check(t, p.Look(390, "light"))
	p.click("Menu")
	p.follow("Keys")
	p.until(`location.pathname === "/me/keys"`)
}
