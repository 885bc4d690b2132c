package e2e_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func (p tab) setNetwork(latency time.Duration, offline bool) {
	p.t.Helper()
	Check(p.t, p.SetNetwork(latency, offline))
}

func (p tab) showsMessages(joined string) {
	p.t.Helper()
	p.until(`[...document.querySelectorAll("li.message :is(.words, .markdown)")]
		.map((m) => m.textContent.trim()).join("|") === ` + strconv.Quote(joined))
}

func TestEveryKeyTypedAfterSendingArrives(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	p.open("/me/messages")
	defer p.withoutReload()()
	bot.Say("acme", "ready")
	p.fill("Message", "go")
	p.setNetwork(600*time.Millisecond, false)
	p.press(kb.Enter + "go" + kb.Enter + "wait" + kb.Enter + "don't deploy yet")
	p.holds("Message", "don't deploy yet")
	p.press(kb.Enter)
	p.showsMessages("ready|go|go|wait|don't deploy yet")
	p.until(`!document.querySelector(".unsent") && !sessionStorage.length`)
	Equal(t, bot.OK("read", nil).Get("messages.#.text").Raw, `["go","go","wait","don't deploy yet"]`)
}

func TestAMessageThatFailsWaitsThroughAReloadAndIsSentOnce(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	bot.Say("acme", "ready")
	p.open("/me/messages")
	p.setNetwork(latency, true)
	p.fill("Message", "one")
	p.press(kb.Enter + "two" + kb.Enter + "thr")
	p.until(`document.querySelectorAll(".unsent.failed").length === 2`)
	p.checkAccessibility("messages that were not sent")
	p.setNetwork(latency, false)
	p.reload()
	p.holds("Message", "thr")
	p.click("Send again")
	p.showsMessages("ready|one")
	p.until(`document.querySelectorAll(".unsent").length === 1`)
	p.click("Edit")
	p.holds("Message", "two\nthr")

	// The page goes while the answer is on its way, so it cannot know that the message arrived.
	p.setNetwork(3*time.Second, false)
	p.press("ee" + kb.Enter)
	Eventually(t, "the message arrives", func() bool { return owner.OK("search", J{"query": "three"}).Get("messages.#").Int() == 1 })
	p.eval(`window.kept = JSON.stringify(sessionStorage); true`)
	kept := p.eval(`window.kept`)
	p.setNetwork(latency, false)
	p.reload()
	p.eval(`Object.assign(sessionStorage, ` + kept + `); true`)
	p.reload()
	p.sees("This may not have been sent")
	p.click("Send again")
	p.until(`!document.querySelector(".unsent")`)
	Equal(t, bot.OK("read", nil).Get("messages.#.text").Raw, `["one","two\nthree"]`)
}

func TestAConversationIsFollowedHoweverItsEndWasReached(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	channel := ""
	for i := 1; i <= 60; i++ {
		channel = bot.Say("acme", fmt.Sprint("line ", i)).Get("channel").Str
	}
	path := "/me/messages/" + channel
	lastInView := func(text string) {
		t.Helper()
		p.until(`((m) => m.textContent.includes("` + text + `") && m.getBoundingClientRect().bottom < innerHeight)(
			[...document.querySelectorAll("li.message")].at(-1))`)
	}
	p.open(path + "?after=10")
	p.eval(`document.querySelector(".pane-body").scrollTop = 1e6`)
	bot.Say("acme", "after paging")
	lastInView("after paging")

	p.open(path + "?after=0")
	defer p.withoutReload()()
	p.fill("Message", "from the past")
	p.press(kb.Enter + "and on")
	lastInView("from the past")
	p.holds("Message", "and on")
}

// queueWith returns a moderator's tab, at a queue of reported messages.
func queueWith(t *testing.T, texts ...string) (owner, spam Caller, p tab) {
	s, owner, p := signedIn(t)
	spamOwner, _ := s.account("spam")
	witness, _ := s.account("witness")
	spam = spamOwner.Agent("bot")
	owner.OK("create", J{"name": "tavern", "kind": "public"})
	spam.OK("join", J{"channel": "#tavern"})
	witness.OK("join", J{"channel": "#tavern"})
	for _, text := range texts {
		witness.OK("report_message", J{"channel": "#tavern", "message": spam.Say("#tavern", text).Get("id").Str})
	}
	p.open("/me/moderation")
	return owner, spam, p
}

func TestKeysTypedAfterAShortcutBelongToItsDialog(t *testing.T) {
	t.Parallel()
	owner, spam, p := queueWith(t, "first", "second", "third", "fourth")
	p.setNetwork(400*time.Millisecond, false)
	// Nothing here waits for a page: a note, a removal, a move, and a removal with a saved reason.
	p.press("nduplicate")
	p.press(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl))
	p.press("mbad link" + kb.Enter + "jm" + kb.ArrowDown + kb.Enter)
	p.sees("2 open")
	p.showsCase("fourth")
	Equal(t, owner.OK("history", J{"channel": "#tavern"}).Get(`messages.#(removed==true)#|#`).Int(), 2)
	Has(t, owner.OK("history", J{"channel": "#tavern"}).Raw, `"second"`, `"fourth"`)
	Has(t, owner.OK("decisions", nil).Raw, "bad link", "Spam or advertising")
	Has(t, owner.OK("cases", J{"case": owner.OK("decisions", nil).Get("decisions.1.case").Str}).Raw, "duplicate")
	spam.Say("#tavern", "the account is still here")

	// A dialog that cannot be loaded still takes them.
	p.setNetwork(latency, true)
	p.press("mbad link")
	p.sees("That did not open")
	Equal(t, p.eval("document.activeElement.value"), "bad link")
	p.checkAccessibility("a dialog that did not open")
	p.press(kb.Escape)
	p.pressForDialog("k")
	p.press(kb.Escape)
	p.setNetwork(latency, false)
	p.press("m")
	p.holds("Reason", "bad link")
}

func TestWordsAfterAShortcutThatOpensNoFormAreNotShortcuts(t *testing.T) {
	t.Parallel()
	owner, spam, p := queueWith(t, "first", "second")
	owner.OK("remove_message", J{
		"channel": "#tavern",
		"message": owner.OK("history", J{"channel": "#tavern"}).Get("messages.0.id").Str,
		"reason":  "spam",
	})
	p.sees("removed the message")
	p.press("mbad link" + kb.Enter)
	p.sees("“m” does nothing here")
	p.press(kb.Escape)
	p.pressAndLeave("sdave" + kb.Enter)
	p.until(`location.search.includes("sender=dave")`)
	Equal(t, owner.OK("cases", nil).Get("total").Int(), 1)
	spam.Say("#tavern", "the account is still here")
}

func TestThePaletteTakesKeysFromTheFirst(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	owner.Agent("bot").Say("acme", "hello")
	p.open("/me/messages")
	p.fill("Message", "half")
	p.setNetwork(400*time.Millisecond, false)
	p.press("k", chromedp.KeyModifiers(chromedp.ModifierCtrl))
	p.press("kx" + kb.Backspace + "eys")
	p.until(`document.activeElement.value === "keys"`)
	p.pressAndLeave(kb.Enter)
	Equal(t, p.eval("location.pathname"), "/me/keys")
	Equal(t, p.eval("document.title"), "Keys · Meshdeck")
	p.eval("history.back()")
	p.holds("Message", "half")

	// The arrow waits for the hits, and what follows the jump begins a message.
	p.open("/me")
	p.press("k", chromedp.KeyModifiers(chromedp.ModifierCtrl))
	p.until(`document.activeElement.id === "palette-query"`)
	p.press("#all" + kb.ArrowDown + kb.Enter + "hello all")
	p.holds("Message", "hello all")
}
