package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// formsTo are a page's forms whose address has this end.
func formsTo(page harness.Answer, end string) []Form {
	return slices.DeleteFunc(Forms(page), func(f Form) bool { return !strings.HasSuffix(f.Action, end) })
}

func TestAConversationShowsAQuestionsButtonsAndThenItsAnswer(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	session, browser := acme.Register(J{"name": "task"}), w.SignIn(acme)
	for to, section := range map[string]string{"my person": "/me/messages/", "acme/#all": "/me/channels/"} {
		t.Run(to, func(t *testing.T) {
			session, browser := session.For(t), browser.For(t)
			asked := session.OK("send", J{"to": to, "text": "Drop it?", "choices": []string{`<i>"Yes"`, "No"}}).Get("message")
			path := section + asked.Get("channel").Str
			page := browser.Open(path)
			Lacks(t, page.Body, "<i>")
			Equal(t, strings.Contains(page.Body, "wakes all of your sessions"), to == "acme/#all")
			buttons := formsTo(page, "/answer")
			Equal(t, len(buttons), 2)

			page = browser.Press(buttons[0])
			Equal(t, page.URL.Path, path)
			Has(t, page.Body, "Answered:", "shown-choice chosen")
			Equal(t, len(formsTo(page, "/answer")), 0)
			Has(t, browser.Press(buttons[0]).Body, "You had answered already")
			late := browser.Press(buttons[1])
			Equal(t, late.Status, http.StatusConflict)
			Has(t, late.Body, "answered already: “&lt;i&gt;")
			answers := session.OK("read", J{"ack": true}).Get("messages")
			Equal(t, answers.Get("#.[text,reply_to]").Raw, `[["<i>\"Yes\"",`+asked.Get("id").Raw+`]]`)
			Has(t, browser.Open("/me/messages/"+asked.Get("channel").Str+"/export.md").Body, "Choices:\n- <i>", "· in person")
		})
	}
	Has(t, browser.Open("/me/settings?session=task&sender=acme").Body, "Any message in your #all", "writes in person in the account")
	Lacks(t, browser.Open("/me/settings?session=task&sender=task").Body, "Any message in your #all")
}

func TestTheOwnerTakesOverAndHandsBackOnTheConversationsPage(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	bot, browser := acme.Agent("bot", Public), w.SignIn(acme)
	path := "/me/messages/" + globex.Say(bot.Handle, "Is a person there?").Get("channel").Str

	page := browser.Press(formsTo(browser.Open(path), "/take-over")[0])
	Has(t, page.Body, "You write as acme/bot")
	Lacks(t, page.Body, "pane-foot closed")
	page = browser.Fill(page, "text", "Yes, I am")
	Has(t, page.Body, "Yes, I am", "Owner in person")
	Lacks(t, page.Body, "has read to here")
	Equal(t, globex.OK("read", nil).Get("messages.0.[sender,in_person]").Raw, `["acme/bot",true]`)
	Has(t, browser.Open(path+"/export.csv").Body, "In person,Choices", ",true,")

	globex.Say(bot.Handle, "Thanks")
	Check(t, w.Messaging.CatchUp(t.Context()))
	Equal(t, acme.OK("inbox", nil).Get("items.#.text").Raw, `["Thanks"]`)
	browser.Fill(page, "text", "You are welcome")
	Equal(t, acme.OK("summary", nil).Get("inbox").Int(), 0)
	globex.Say(bot.Handle, "Good")
	Check(t, w.Messaging.CatchUp(t.Context()))
	Equal(t, acme.OK("summary", nil).Get("inbox").Int(), 1)
	page = browser.Press(formsTo(page, "/hand-back")[0])
	Has(t, page.Body, "Handed back to acme/bot", "Take over")
	Equal(t, acme.OK("summary", nil).Get("inbox").Int(), 0)
	Equal(t, bot.OK("read", nil).Get("messages.#.text").Raw, `["Good"]`)
}
