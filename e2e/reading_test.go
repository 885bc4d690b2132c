package e2e_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestOnlyWhatWasOnScreenIsReadAndAnotherDeviceFollows(t *testing.T) {
	t.Parallel()
	s, owner, laptop := signedIn(t)
	bot, channel := owner.Agent("bot"), ""
	for i := 1; i <= 40; i++ {
		channel = bot.Say("acme", fmt.Sprintf("line %d.", i)).Get("channel").Str
	}
	owner.OK("mark_read", J{"channel": channel, "seq": 5})
	readTo := func() int64 { return owner.OK("history", J{"channel": channel, "limit": 1}).Get("read_to").Int() }
	const belowLine = `document.querySelector("#new + .message .words").textContent.trim()`

	phone := newTab(browser, t, s.Origin, chromedp.WithNewBrowserContext())
	Check(t, phone.Look(390, "light"))
	Check(t, phone.Do(chromedp.Navigate(s.Origin+"/me/messages")))
	phone.fill("Handle", "acme")
	phone.fill("Password", Password)
	phone.follow("Sign in")
	phone.sees("35 for you")

	laptop.open("/me/messages/" + channel)
	phone.stopsSeeing("35 for you")
	lastOnScreen := evalAs[int64](laptop, `[...document.querySelectorAll(".message")]
		.filter((m) => m.getBoundingClientRect().bottom <= m.closest(".pane-body").getBoundingClientRect().bottom + 10).length`)
	Equal(t, lastOnScreen < 40, true)
	Equal(t, readTo(), lastOnScreen)

	laptop.eval(`document.querySelector(".pane-body").scrollTop = 0`)
	phone.sees("line 40.")
	phone.until(`!document.querySelector("#` + channel + `.unread")`)
	Equal(t, laptop.eval(belowLine), "line 6.")

	laptop.eval(`Object.defineProperty(document, "hidden", {value: true, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"))`)
	bot.Say("acme", "while away")
	phone.sees("1 for you")
	laptop.eval(`delete document.hidden; document.dispatchEvent(new Event("visibilitychange"))`)
	phone.stopsSeeing("1 for you")
	Equal(t, laptop.eval(belowLine), "while away")

	laptop.click("More")
	laptop.click("Mark unread")
	phone.until(`document.querySelector("#` + channel + ` .badge-count")?.textContent === "Unread"`)
	bot.Say("acme", "still to do")
	laptop.sees("still to do")
	phone.sees("1 for you")
	// Longer than the page waits before it reports what it shows.
	laptop.eval(`new Promise((done) => setTimeout(done, 700))`)
	Equal(t, readTo(), 40)
}
