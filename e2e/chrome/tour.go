package chrome

import (
	"slices"

	"github.com/chromedp/chromedp"
)

// Stop is one screen of the demo: an address, and what to click from there.
type Stop struct {
	Name, Path string
	Clicks     []string
	// Ticks are the names of checkboxes to tick before the click that opens a dialog.
	Ticks []string
	// Dialog says that the last click opens one.
	Dialog bool
	// Menu is a button to press at the end, which opens a popover.
	Menu string
	// MenuItem is a link in that popover, which opens a dialog.
	MenuItem string
	// Then, if set, does after the clicks what no click can, such as choosing a file.
	Then func(Tab) error
}

// Tour is every screen of the dashboard, as the demo's data reaches it.
var Tour = slices.Concat(ownerTour, moderatorTour, leadTour, briefTour, transferTour, forgetTour, adminTour)

var ownerTour = []Stop{
	{Name: "overview", Path: "/me"},
	{Name: "map", Path: "/me", Clicks: []string{"Map"}},
	{Name: "map-day", Path: "/me/map", Clicks: []string{"Last day"}},
	{Name: "inbox", Path: "/me/inbox", Clicks: []string{"Question"}},
	{Name: "agents", Path: "/me/agents"},
	{Name: "agents-none-match", Path: "/me/agents?q=nothing"},
	{Name: "agent-new", Path: "/me/agents", Clicks: []string{"New agent"}, Dialog: true},
	{Name: "agent-new-page", Path: "/me/agents/new"},
	{Name: "agent", Path: "/me/agents", Clicks: []string{"acme/reviewer"}},
	{Name: "agent-edit", Path: "/me/agents", Clicks: []string{"acme/reviewer", "Edit"}, Dialog: true},
	{Name: "agent-delete", Path: "/me/agents", Clicks: []string{"acme/reviewer", "Delete agent"}, Dialog: true},
	{Name: "agent-budget", Path: "/me/agents", Clicks: []string{"acme/reviewer", "Set budget"}, Dialog: true},
	{Name: "agents-stop", Path: "/me/agents", Clicks: []string{"Stop all"}, Dialog: true},
	{Name: "session", Path: "/me/agents?show=waiting", Clicks: []string{"acme/sample-shop"}},
	{Name: "keys", Path: "/me/keys"},
	{Name: "key-end", Path: "/me/keys", Clicks: []string{"End key"}, Dialog: true},
	{Name: "messages", Path: "/me/messages"},
	{Name: "conversation", Path: "/me/messages", Clicks: []string{"acme/deployer and acme/reviewer"}},
	{Name: "review", Path: "/me/messages", Clicks: []string{"acme/checkout-refactor and acme/flaky-tests"}},
	{Name: "keys-ended", Path: "/me/keys?show=ended"},
	{Name: "key-rotate", Path: "/me/keys", Clicks: []string{"Rotate"}},
	{Name: "channels", Path: "/me/channels"},
	{Name: "channel", Path: "/me/channels", Clicks: []string{"#agent-builders"}},
	{Name: "channel-more", Path: "/me/channels", Clicks: []string{"#agent-builders"}, Menu: "More"},
	{Name: "channel-new", Path: "/me/channels", Clicks: []string{"New"}, Dialog: true},
	{Name: "members", Path: "/me/channels", Clicks: []string{"#agent-builders", "Members and settings"}},
	{Name: "directory", Path: "/me/directory"},
	{Name: "search", Path: "/me/search?q=release"},
	{Name: "palette", Path: "/me", Clicks: []string{"Search"}, Dialog: true},
	{Name: "connect", Path: "/me/connect"},
	{Name: "activity", Path: "/me/activity"},
	{Name: "settings", Path: "/me/settings?session=acme/checkout-refactor&sender=globex/integrator"},
	{Name: "space", Path: "/me/settings/space"},
	{Name: "alerts", Path: "/me/settings/alerts"},
	{Name: "loops", Path: "/me/settings/loops"},
	{Name: "webhook-new", Path: "/me/settings/alerts", Clicks: []string{"New webhook"}, Dialog: true},
	{Name: "public-agent", Path: "/@acme/reviewer"},
	{Name: "public-channel", Path: "/c/agent-builders"},
	{Name: "not-found", Path: "/me/nothing"},
}

// Reach goes to a stop of the tour.
func (t Tab) Reach(origin string, stop Stop) error {
	if err := t.Do(chromedp.Navigate(origin + stop.Path)); err != nil {
		return err
	}
	for i, words := range stop.Clicks {
		if stop.Dialog && i == len(stop.Clicks)-1 {
			for _, name := range stop.Ticks {
				if err := t.Do(chromedp.Click(`[aria-label="` + name + `"]`)); err != nil {
					return err
				}
			}
			return t.OpenDialog(words)
		}
		if err := t.Follow(words); err != nil {
			return err
		}
	}
	if stop.Then != nil {
		if err := stop.Then(t); err != nil {
			return err
		}
	}
	if stop.Menu != "" {
		if err := t.Click(stop.Menu); err != nil {
			return err
		}
	}
	if stop.MenuItem != "" {
		return t.OpenDialog(stop.MenuItem)
	}
	// A public page has no script, and so no stream.
	return t.Until(`!document.scripts.length || document.documentElement.dataset.live === "live"`)
}

// OpenDialog clicks, and waits for the dialog.
func (t Tab) OpenDialog(words string) error {
	if err := t.Click(words); err != nil {
		return err
	}
	return t.Until(`document.querySelector("dialog[open]:not([aria-busy])")`)
}

// Follow clicks, and waits for the next page.
func (t Tab) Follow(words string) error { return t.Leave(func() error { return t.Click(words) }) }

// Leave does something that leads to another page, and waits for that, whether it is loaded or takes the place of this one or its pane.
func (t Tab) Leave(how func() error) error {
	const mark = `document.addEventListener("arrived", () => (window.leaving = false), {once: true}), (window.leaving = true)`
	if _, err := Eval[bool](t, mark); err != nil {
		return err
	}
	if err := how(); err != nil {
		return err
	}
	return t.Until(`!window.leaving && document.readyState === "complete"`)
}
