package e2e_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheInboxIsAnsweredByKeyboardAndNoKeyLandsOnAnUnseenItem(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	agent := owner.Agent("bot")
	ask := func(text string) J {
		asked := agent.OK("send", J{"text": text, "choices": []string{"Yes", "No"}}).Get("message")
		return J{"channel": asked.Get("channel").Str, "reply_to": asked.Get("id").Str, "text": "From the phone"}
	}
	isReadyFor := func(text string) {
		t.Helper()
		p.until(`document.querySelector("#inbox:not([data-unready]) .inbox-question")?.textContent === "` + text + `"`)
	}
	ask("Third?")
	answerSecond := ask("Second?")
	ask("First?")
	p.open("/me/inbox")
	p.press("j")
	isReadyFor("First?")

	p.press("22")
	isReadyFor("Second?")
	Equal(t, agent.OK("read", nil).Get("messages.#.text").Raw, `["No"]`)

	p.press("rhm")
	owner.OK("send", answerSecond)
	p.sees("Already settled")
	p.holds("Or write your own answer", "hm")
	p.until(`document.title === "(1) Question · Inbox · Meshdeck"`)

	p.press(kb.Escape + "j")
	isReadyFor("Third?")
	p.pressAndLeave("e")
	p.sees("Nothing needs you", "Marked as done")
	Equal(t, p.eval("document.title"), "Inbox · Meshdeck")
}
