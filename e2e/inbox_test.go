package e2e_test

import (
	"strings"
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

func TestAReplyIsToTheMessageThatWasNewestWhenItWasBegun(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	agent := owner.Agent("bot")
	channel := agent.Say("acme", strings.Repeat("A long report.\n\n", 80)).Get("channel").Str
	agent.Say("acme", "That is all.")
	Eventually(t, "both are in the inbox", func() bool { return owner.OK("inbox", nil).Get("items.0.count").Int() == 2 })
	p.open("/me/inbox/message-" + channel)
	p.until(`document.querySelector("#inbox-item .message:last-child").getBoundingClientRect().bottom < innerHeight`)
	isReadyFor := func(id string) {
		t.Helper()
		p.until(`document.querySelector("#inbox:not([data-unready]) [data-message=` + id + `]")`)
	}

	asked := agent.Say("acme", "Shall I send it?").Get("id").Str
	isReadyFor(asked)
	p.press("rYes")
	isReadyFor(agent.Say("acme", "Shall I delete it?").Get("id").Str)
	p.press(kb.Enter)
	Equal(t, agent.OK("read", J{"wait": 10}).Get("messages.0.reply_to").Str, asked)
	Equal(t, owner.OK("inbox", nil).Get("items.#.text").Raw, `["Shall I delete it?"]`)
}

func TestAgreeIsRefusedOnceIfTheTicketChangesOnTheScreen(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	lead := owner.In(owner.OK("POST /api/mesh/project", J{"name": "Payments", "key": "PAY"}).Get("data.id").Str)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	lead.OK("POST /api/mesh/ticket", Ticket(J{"riskClass": "irreversible"}))
	builder := lead.Pair("builder", "generator")
	begin := J{"ticketId": "PAY-1", "files": []string{"send.go"}, "acknowledgeCriteria": true}
	builder.Refused("CONSENT_REQUIRED", "POST /api/mesh/begin", begin)
	p.open("/me/inbox/" + owner.OK("inbox", nil).Get("items.0.id").Str)
	agreeAfter := func(text string) {
		t.Helper()
		p.sees(text)
		p.until(`document.querySelector("#inbox:not([data-unready])")`)
		p.click("Agree")
	}

	p.fill("If you decline", "After a backup")
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-1", "description": "Drop every table"})
	agreeAfter("Drop every table")
	agreeAfter("Read it again before you agree")
	p.sees("PAY-1 is agreed")
	Has(t, builder.OK("POST /api/mesh/begin", begin).Get("fromPeople").Raw, "After a backup")
}
