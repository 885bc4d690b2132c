package web_test

import (
	"net/http"
	"regexp"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var signingSecretPattern = regexp.MustCompile(`whsec_[\w+/=]+`)

func TestAWebhookIsCreatedTestedEditedPausedRotatedAndDeleted(t *testing.T) {
	w, receiver := Start(t, ReachLoopback), NewReceiver(t)
	owner := w.Account("acme")
	browser := w.SignIn(owner)
	Has(t, browser.Open(alertsPage).Body, `href="/me/webhooks/new"`)
	form := browser.Open("/me/webhooks/new")
	Has(t, browser.Fill(form, "url", "hooks", "name", "kept").Body, `id="field-url-error"`, `value="kept"`)

	created := browser.Fill(form, "url", receiver.URL, "name", "<b>ops</b>", "format", "ntfy")
	secret, address := signingSecretPattern.FindString(created.Body), Href(created, "Done")
	Has(t, secret, "whsec_")
	again := browser.Fill(form, "url", receiver.URL)
	Has(t, again.Body, "already created")
	shown := browser.Open(address).Body + browser.Open(alertsPage).Body + browser.Open(address+"/edit").Body
	Has(t, shown, "&lt;b&gt;ops&lt;/b&gt;", "ntfy · Every item, without text", "Nothing has been sent yet")
	Lacks(t, shown, secret, SecretPath, "<b>ops")
	Lacks(t, again.Body, "whsec_")

	log := browser.Watch(address)
	Has(t, browser.Submit(address+"/test").Body, "The test was delivered: it answered 200 OK")
	log.Await(receiver.Next().Header.Get("Webhook-Id"))
	receiver.Answer(http.StatusNotFound)
	Has(t, browser.Submit(address+"/test").Body, "The test failed: it answered 404 Not Found")
	log.Await("404 Not Found")
	receiver.AnswerWith(breakConnection)
	Has(t, browser.Submit(address+"/test").Body, "could not reach that address", "No answer")

	edit := browser.Open(address + "/edit")
	Has(t, browser.Fill(edit, "name", "ops", "include_text", "true").Body, "Saved the webhook", "Every item, with text")
	Has(t, browser.Fill(edit, "level", "urgent").Body, "<title>ops", "Only urgent items, with text")
	clash := browser.Fill(edit, "name", "pager")
	Has(t, clash.Body, `id="field-name-error"`, "Someone else has saved this meanwhile")
	Has(t, browser.Fill(clash).Body, "<title>pager")
	Has(t, browser.Fill(edit, "url", NewReceiver(t).URL).Body, "Only urgent items, without text")

	Has(t, browser.Submit(address+"/pause", "paused", "true").Body, "The webhook is paused", "Resume")
	Has(t, browser.Submit(address+"/pause", "paused", "false").Body, "The webhook is sending again")

	rotate := browser.Open(address + "/rotate")
	rotated := browser.Fill(rotate).Body
	Has(t, rotated, "whsec_")
	Lacks(t, rotated, secret)
	Has(t, browser.Fill(rotate).Body, "already rotated")

	confirm := browser.Open(address + "/delete")
	Has(t, confirm.Body, "Delete “pager”?", "cannot be undone")
	Equal(t, browser.Fill(confirm).URL.Path, alertsPage)
	Has(t, browser.Fill(confirm).Body, "deleted already")
	Equal(t, owner.OK("webhooks", nil).Get("webhooks.#").Int(), 0)
}

func TestAnAgentsPageHasItsWebhook(t *testing.T) {
	w, receiver := Start(t, ReachLoopback), NewReceiver(t)
	owner := w.Account("acme")
	agent, session := owner.Agent("lambda"), owner.Register(J{"name": "coder"})
	browser, page := w.SignIn(owner), "/me/agents/"+agent.ID
	Lacks(t, browser.Open("/me/agents/"+session.ID).Body, "New webhook")
	live := browser.Watch(page)

	Has(t, browser.Open(page).Body, `href="`+page+`/webhook"`)
	form := browser.Open(page + "/webhook")
	Lacks(t, form.Body, "Slack")
	address := Href(browser.Fill(form, "url", receiver.URL, "name", "its function"), "Done")
	live.Await("Waiting messages, without text")
	Lacks(t, browser.Open(page).Body, "New webhook")
	Lacks(t, browser.Open(alertsPage).Body, "its function")

	owner.Say(agent.Handle, "wake up")
	Equal(t, receiver.Next().JSON().Get("data.handle").Str, "acme/lambda")
	browser.Watch(address).Await("Messages waiting")
	Has(t, browser.Fill(browser.Open(address+"/edit"), "include_text", "true").Body, "Waiting messages, with text")
	Equal(t, browser.Fill(browser.Open(address+"/delete")).URL.Path, page)
}
