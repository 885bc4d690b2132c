package e2e_test

import (
	"strconv"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	alertsPage    = "/me/settings/alerts"
	subscribedKey = `localStorage.getItem("test subscription")`
	foreignAlert  = `{"title": "Elsewhere", "tag": "test", "url": "//elsewhere.invalid/me/inbox"}`
)

// Each step goes on from the one before.
func TestAnAgentAsksAndIsAnsweredFromAPhone(t *testing.T) {
	t.Parallel()
	s := serve(t, "--outbound-allow", "127.0.0.1/32")
	owner, link := s.account("acme")
	p := newPhone(t, s.Origin)
	Check(t, p.Do(chromedp.Navigate(link)))
	// A page with no manifest shows that Chromium does check.
	Has(t, p.whyNotInstallable(), "no-manifest")
	p.paste("Password", Password)
	p.follow("Save and sign in")

	p.permit(cdpbrowser.PermissionSettingDenied)
	p.open(alertsPage)
	p.sees("Notifications are blocked for this site")
	Equal(t, p.whyNotInstallable(), "")

	p.permit(cdpbrowser.PermissionSettingGranted)
	p.open(alertsPage)
	p.click("Turn on")
	p.sees("Alerts are on", "This device")
	p.attachWorker()

	steps := []struct {
		name string
		run  func(phone, Caller)
	}{
		{"two taps answer a question", answerInTwoTaps},
		{"a tap spares typed text, and stays on this site", tapWhileTyping},
		{"a new key is mended with no tap", mendKey},
		{"an alert outlasts its sign-in", signInFromAlert},
		{"the worker renews a subscription", renewSubscription},
		{"signing out leaves nothing", signOutOfPhone},
	}
	for _, step := range steps {
		if !t.Run(step.name, func(t *testing.T) { step.run(p.in(t), owner.For(t)) }) {
			return
		}
	}
}

func answerInTwoTaps(p phone, owner Caller) {
	t, receiver := p.t, NewReceiver(p.t)
	secret := owner.OK("webhook_create", J{"url": receiver.URL}).Get("secret").Str
	agent := owner.Agent("migrator")
	agent.OK("send", J{"text": "May I drop this table?", "choices": []string{"Drop it", "Keep it"}})
	// The person has just tapped, so the alert waits until the page is out of sight.
	p.hasBadge(1)
	Equal(t, len(p.pushService.Got), 0)
	p.setWindow(cdpbrowser.WindowStateMinimized)

	push := p.nextPush()
	Has(t, push.Get("body").Str, "May I drop this table?")
	p.deliver(push.Raw)
	p.notifies("acme/migrator has a question")

	p.tapNotification()
	p.setWindow(cdpbrowser.WindowStateNormal)
	p.until("location.pathname === " + strconv.Quote(push.Get("url").Str))
	p.click("Keep it")
	answer := agent.OK("read", J{"wait": 10}).Get("messages.0")
	Equal(t, answer.Get("text").Str, "Keep it")
	Equal(t, answer.Get("in_person").Bool(), true)
	p.hasBadge(0)

	webhook := sealedWith(secret, receiver.Next())
	verified := webhook.open(t, "webhook")
	Equal(t, gjson.Get(verified, "data.url").Str, p.origin+push.Get("url").Str)
	Lacks(t, verified, "May I drop")
	webhook.Body = append(webhook.Body, ' ')
	Has(t, webhook.open(t, "webhook"), "No matching signature")
}

func tapWhileTyping(p phone, _ Caller) {
	p.open("/me/agents/new")
	p.paste("Name", "half-typed")
	p.deliver(foreignAlert)
	p.notifies("Elsewhere")
	p.tapNotification()
	Equal(p.t, p.worker.eval("self.opened"), p.origin+"/me/inbox")
	p.holds("Name", "half-typed")
}

func mendKey(p phone, _ Caller) {
	current := p.eval(subscribedKey)
	p.eval(`localStorage.setItem("test subscription", "[4, 1, 2]") ?? true`)
	p.open(alertsPage)
	p.until(subscribedKey + " === " + strconv.Quote(current))
	p.click("Hide the text")
	p.until(`JSON.parse(localStorage.getItem("alerts on")).options.hide_text`)
}

func signInFromAlert(p phone, owner Caller) {
	asked := owner.Agent("deployer").OK("send", J{"text": "Deploy now?", "choices": []string{"Now", "Later"}}).Get("message")
	item := "/me/inbox/question-" + asked.Get("id").Str
	alert := `{"title": "Deploy", "tag": "deploy", "url": "` + item + `"}`
	p.deliver(alert)
	p.notifies("Deploy")
	p.forgetCookies()

	p.tapNotification()
	p.paste("Handle", "acme")
	p.paste("Password", Password)
	p.follow("Sign in")
	p.sees("Deploy now?")
	// The new sign-in takes over the subscription, with its options.
	p.open(alertsPage)
	p.sees("Alerts are on", "Every item, without text")

	// An item that is answered elsewhere takes its notification with it.
	p.deliver(alert)
	p.notifies("Deploy")
	owner.OK("send", J{"channel": asked.Get("channel").Str, "reply_to": asked.Get("id").Str, "text": "Now"})
	p.notifies()
}

func renewSubscription(p phone, _ Caller) {
	service := NewReceiver(p.t)
	p.replaceSubscription(service)
	p.click("Send a test")
	Equal(p.t, service.NextPush().JSON().Get("tag").Str, "test")
}

func signOutOfPhone(p phone, owner Caller) {
	owner.Agent("late").OK("send", J{"text": "One more?", "choices": []string{"Yes", "No"}})
	p.hasBadge(1)
	p.deliver(foreignAlert)
	p.notifies("Elsewhere")
	// An update that arrives during the sign-out must not bring the badge back.
	p.eval(`addEventListener("submit", () => document.dispatchEvent(new CustomEvent("afterpatch", {detail: "#nav"}))) ?? true`)
	p.click("Menu")
	p.follow("Sign out")
	p.notifies()
	p.hasBadge(0)
	p.until(subscribedKey + " === null")
}
