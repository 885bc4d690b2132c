package e2e_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// pressAndLeave presses keys that lead to another page, and waits until that one takes keys.
func (p tab) pressAndLeave(keys string) {
	p.t.Helper()
	Check(p.t, p.Leave(func() error { return p.Type(keys) }))
}

// pressForDialog presses a key that opens a dialog.
func (p tab) pressForDialog(key string) {
	p.t.Helper()
	p.press(key)
	p.until(`document.querySelector("dialog[open] :is(input, textarea, .btn):focus")`)
}

func (p tab) showsCase(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`document.querySelector(".message-flagged")?.innerText.includes(%q)`, text))
}

func TestTwoModeratorsWorkTheQueueByKeyboard(t *testing.T) {
	t.Parallel()
	s, owner, first := signedIn(t)
	colleague, link := s.account("initech")
	spamOwner, spamLink := s.account("spam")
	spam, witness := spamOwner.Agent("bot"), colleague.Agent("witness")
	owner.OK("create", J{"name": "tavern", "kind": "public"})
	join := J{"channel": "#tavern"}
	spam.OK("join", join)
	witness.OK("join", join)
	owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{witness.ID}})
	report := func(text string) J {
		body := J{"channel": "#tavern", "message": spam.Say("#tavern", text).Get("id").Str, "note": "please look"}
		witness.OK("report_message", body)
		return body
	}
	second := s.signIn(link)
	first.open("/me/moderation")
	witness.Say("#tavern", "what came before")
	report("harmless")
	snake := report("**snake**\u202eoil")
	first.sees("what came before", "please look", "2 open")

	// Dismiss, undo, and move.
	first.pressAndLeave("d")
	first.showsCase("U+202Eoil")
	first.press("r")
	first.until(`document.querySelector(".raw[open] pre")?.textContent === "**snake**U+202Eoil"`)
	first.pressAndLeave("u")
	first.showsCase("harmless")
	first.pressAndLeave("j")
	first.press("t")
	second.open("/me/moderation")
	second.sees("acme has it")
	second.open("/me/moderation/" + owner.OK("cases", nil).Get("cases.1.id").Str)

	// Half a reason outlasts twenty updates of its case, and a hundred reports close with one act.
	first.pressForDialog("m")
	first.press("half a rea" + kb.ArrowLeft)
	second.pressForDialog("m")
	second.until(`document.querySelector(".message-quote").textContent.includes("oil")`)
	crowd, _ := s.account("crowd")
	for i := range 99 {
		reporter := crowd.Agent(fmt.Sprint("r", i))
		reporter.OK("join", join)
		reporter.OK("report_message", snake)
	}
	first.sees("100 reports")
	Equal(t, first.eval("document.activeElement.value"), "half a rea")
	Equal(t, evalAs[int](first, "document.activeElement.selectionStart"), 9)
	first.pressAndLeave(kb.Enter)
	first.showsCase("harmless")
	second.sees("removed the message", "1 open")
	second.until(`!document.body.textContent.includes("snake")`)
	second.press(kb.Escape)

	// A stale removal is stopped.
	second.open("/me/moderation")
	second.pressForDialog("a")
	second.press(kb.ArrowDown)
	second.click("A day")
	first.pressForDialog("a")
	first.press("never again")
	first.click("Permanently")
	first.follow("Remove account")
	second.click("Remove account")
	second.until(`document.querySelector("dialog").innerText.includes("acme removed the account permanently")`)
	second.holds("Reason", "Spam or advertising")
	Has(t, spam.Refused("removed_from_channel", "join", join), "permanently")

	// The appeal arrives live, and its answer too.
	removed := s.signIn(spamLink)
	removed.open("/me/removals")
	removed.openDialog("Appeal")
	removed.fill("Why", "It was a bug.")
	removed.click("Send appeal")
	first.sees("It was a bug.")
	first.pressForDialog("y")
	first.pressAndLeave("Welcome back" + kb.Enter)
	removed.sees("Your appeal was granted", "Welcome back")
	spam.OK("join", join)

	// A selection outlasts moving, and a long act carries on by itself.
	for i := range 25 {
		report(fmt.Sprint("advert ", i))
	}
	first.open("/me/moderation")
	first.pressAndLeave("xj")
	first.press("x")
	first.sees("2 selected")
	first.pressForDialog("d")
	first.press(kb.Enter)
	first.sees("2 of 2 cases done")
	first.pressAndLeave(kb.Enter)
	first.press("*")
	first.pressForDialog("m")
	first.press(kb.ArrowDown + kb.Enter)
	first.sees("23 of 23 cases done", "Nothing to review")
	first.checkAccessibility("the results of an act on many cases")

	// With no report, straight from the channel.
	said := spam.Say("#tavern", "one more advert")
	first.open("/me/channels/" + said.Get("channel").Str + "?message=" + said.Get("id").Str)
	first.eval(`document.getElementById("` + said.Get("id").Str + `").querySelector(".message-actions a:last-child").focus()`)
	first.pressForDialog(kb.Enter)
	first.press("enough")
	first.click("Both")
	first.sees("Remove this message and the account?")
	first.checkAccessibility("a removal from the channel")
	first.click("Remove both")
	first.stopsSeeing("one more advert")
	first.sees("spam is removed from #tavern until")
	Has(t, spam.Refused("removed_from_channel", "join", join), "enough")
}
