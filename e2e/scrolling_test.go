package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const paneText = `document.querySelector(".pane-body").textContent`

// scrollToEdge goes to one end of what is loaded, and gives how far what is then on the screen moves as more arrives.
const scrollToEdge = `(async (by) => {
	const pane = document.querySelector(".pane-body"), all = () => [...pane.querySelectorAll("li.message")];
	const edge = () => all().at(by < 0 ? 0 : -1).id, before = edge();
	pane.scrollTop += by;
	const read = all().find((m) => m.getBoundingClientRect().top > pane.getBoundingClientRect().top + 100);
	const bottom = read.getBoundingClientRect().bottom;
	let moved = 0;
	do {
		await new Promise(requestAnimationFrame);
		moved = Math.max(moved, Math.abs(read.getBoundingClientRect().bottom - bottom));
	} while (edge() === before);
	return moved;
})`

func (p tab) scrollFor(text string, by, most int) {
	p.t.Helper()
	for !evalAs[bool](p, paneText+`.includes("`+text+`")`) {
		p.eval(fmt.Sprintf(`window.moved = undefined; %s(%d).then((px) => (window.moved = px)); true`, scrollToEdge, by))
		p.until(`window.moved !== undefined`)
		if moved := evalAs[float64](p, "window.moved"); moved > 1 {
			p.t.Fatalf("what was being read moved by %.0f px", moved)
		}
		if shown := evalAs[int](p, `document.querySelectorAll("li.message").length`); shown > most {
			p.t.Fatalf("the page holds %d messages", shown)
		}
	}
}

func TestScrollingReachesBothEndsOfAConversationInABoundedPage(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	secret := bot.Say("acme", "line 0. A secret")
	bot.Say("acme", "line 1.")
	bot.OK("send", J{"to": "acme", "text": "line 2.", "reply_to": secret.Get("id").Str})
	for i := 3; i <= 230; i++ {
		bot.Say("acme", fmt.Sprintf("line %d.", i))
	}
	owner.OK("mark_all_read", nil)
	p.open("/me/messages")
	defer p.withoutReload()()

	p.scrollFor("line 0.", -1e6, 150)
	Lacks(t, p.eval(paneText), "line 230.")
	owner.OK("erase", J{"message": secret.Get("id").Str})
	p.stopsSeeing("A secret")
	p.scrollFor("line 230.", 1e6, 150)
	Lacks(t, p.eval(paneText), "line 1.")

	p.eval(`document.querySelector(".pane-body").scrollTop -= 1000`)
	bot.Say("acme", "one more")
	bot.Say("acme", "and another")
	p.click("2 new messages")
	p.stopsSeeing("new messages")
	p.until(`!document.querySelector("#stream a").href.includes("around")`)
	bot.Say("acme", "followed")
	p.until(`((m) => m.textContent.includes("followed") && m.getBoundingClientRect().bottom < innerHeight)(
		[...document.querySelectorAll("li.message")].at(-1))`)

	p.setNetwork(latency, true)
	p.fill("Message", "lost")
	p.press(kb.Enter)
	p.until(`document.querySelector(".unsent.failed")`)
	p.eval(`document.querySelector(".pane-body").scrollTop -= 500`)
	p.sees("A message was not sent")
}

// A browser that cut a region otherwise than the server does would be sent all of it, and look no different.
func TestABrowserIsSentOnlyWhatItLacks(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot, channel := owner.Agent("bot"), ""
	owner.Agent("other").Say("acme", "older row")
	for range 8 {
		channel = bot.Say("acme", "older \"words\" & <b>\n\n- a list\n\n```\ncode\n```").Get("channel").Str
	}
	bot.Say("acme", "last")
	owner.OK("mark_all_read", nil)
	// The first page tells the server the browser's time zone.
	p.open("/me/keys")
	p.open("/me/messages/" + channel)
	p.eval(`window.changes = "";
		document.addEventListener("datastar-sse", ({detail}) => (changes += Object.values(detail.argsRaw))); true`)
	p.eval(`new Promise((done) => {
		document.addEventListener("caughtup", () => done(true));
		document.dispatchEvent(new Event("visibilitychange"));
	})`)
	bot.Say("acme", "fresh")
	p.until(paneText + `.includes("fresh")`)
	Has(t, p.eval("changes"), "fresh")
	Lacks(t, p.eval("changes"), "older", "start of the conversation", "Overview")
}

func TestScrollingThroughLargeMessagesHoldsFewOfThem(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	for i := range 14 {
		bot.Say("acme", fmt.Sprintf("line %d. %s", i, strings.Repeat("word ", 13_000)))
	}
	owner.OK("mark_all_read", nil)
	p.open("/me/messages")
	p.eval(`document.querySelector(".pane-body").scrollTop = -1e7`)
	p.sees("line 2.")
	Equal(t, evalAs[int](p, `document.querySelectorAll("li.message").length`) <= 9, true)
	p.click("Go to the newest")
	p.until(paneText + `.includes("line 13.")`)
}

// watchSends notes each state that the end of the conversation is drawn in, and how soon after the first Enter.
const watchSends = `window.states = [];
	addEventListener("keydown", (event) => event.key === "Enter" && (window.pressed ??= event.timeStamp), true);
	(function note() {
		const state = [...document.querySelectorAll(".pane-body .message:not([hidden])")]
			.map((m) => m.querySelector(".words").textContent.trim() + (m.matches(".unsent") ? "?" : "")).join();
		if (state !== states.at(-1)) states.push(state);
		if (states.length === 2) window.shownAfter ??= performance.now() - pressed;
		requestAnimationFrame(note);
	})(); true`

func TestASentMessageStandsInItsPlaceOnceThroughout(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	owner.Agent("bot").Say("acme", "ready")
	for _, c := range []struct{ name, slowAnswers string }{
		{"as it comes", ""},
		{"when the stream is ahead of the answer", `const direct = fetch;
			window.fetch = (url, init) => direct(url, init).then((answer) =>
				new Promise((done) => setTimeout(done, init?.method === "POST" ? 300 : 0, answer)));`},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := p.in(t)
			p.open("/me/messages")
			p.setNetwork(400*time.Millisecond, false)
			_, err := chromedp.Call(p.Context, emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: 4})
			Check(t, err)
			p.fill("Message", "a")
			p.eval(c.slowAnswers + watchSends)
			p.press(kb.Enter + "a" + kb.Enter + "b" + kb.Enter)
			p.until(`!document.querySelector(".unsent") && states.at(-1).endsWith(",a,a,b") && states.length > 1`)
			states := evalAs[[]string](p, "states")
			t.Log(states, "first shown after", p.eval("shownAfter"), "ms")
			Has(t, states[1], "a?")
			for i, state := range states[1:] {
				words := strings.ReplaceAll(state, "?", "")
				if !strings.HasPrefix(states[0]+",a,a,b", words) || !strings.HasPrefix(words, strings.ReplaceAll(states[i], "?", "")) {
					t.Errorf("%s was drawn after %s", state, states[i])
				}
			}
		})
	}
}
