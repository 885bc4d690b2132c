package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// pressWith sends the page's first form that has a value.
func pressWith(b Browser, page harness.Answer, name string) harness.Answer {
	b.T.Helper()
	for _, form := range Forms(page) {
		if form.Values.Has(name) && (strings.Contains(form.Action, "resume") || strings.Contains(form.Action, "withdraw")) {
			return b.Press(form)
		}
	}
	b.T.Fatalf("no form has %s", name)
	return harness.Answer{}
}

func TestALoopIsResumedAllowedAndWithdrawnInTheDashboard(t *testing.T) {
	t.Parallel()
	w := Start(t, func(config *server.Config) { config.Rates.Loops = true })
	owner := w.Account("acme")
	fix := inboxFixture{World: w, owner: owner, agent: owner.Agent("ping"), browser: w.SignIn(owner)}
	pong := owner.Agent("pong")
	conversation := "/me/messages/" + fix.agent.Say(pong.Handle, "Hello").Get("channel").Str
	loop := func() {
		for range 60 {
			pong.Do("send", J{"to": fix.agent.Handle, "text": "Thank you"})
			fix.agent.Do("send", J{"to": pong.Handle, "text": "No, thank you"})
		}
	}
	live := fix.browser.Watch(conversation)
	loop()
	live.Await("yours wait for you")

	item := fix.open("loop")
	Has(t, item.Body, "Loop paused", "acme/ping and acme/pong kept answering each other", "No, thank you")
	Lacks(t, w.SignIn(w.Account("globex")).Open(item.URL.Path).Body, "acme/ping")
	Has(t, pressWith(fix.browser, item, "loop").Body, "Resumed", "Nothing needs you")
	Has(t, pressWith(fix.browser, item, "allow").Body, "no longer paused")

	loop()
	allowed := pressWith(fix.browser, fix.browser.Open(conversation), "allow")
	Equal(t, allowed.URL.Path, conversation)
	Lacks(t, allowed.Body, "yours wait for you")
	settings := fix.browser.Open("/me/settings/loops")
	Has(t, settings.Body, "acme/ping and acme/pong", "None of your agents is paused")
	Has(t, pressWith(fix.browser, settings, "channel").Body, "Withdrawn")
	Has(t, pressWith(fix.browser, settings, "channel").Body, "withdrawn already")
}

func TestARefusedCredentialsItemLeadsToWhereItIsEnded(t *testing.T) {
	fix := newInboxFixture(t)
	outsider := fix.Account("globex").Agent("outsider", Public)
	lead := fix.owner.In(fix.owner.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str)
	for _, c := range []struct{ token, link, there string }{
		{fix.agent.Token, "Rotate the key", "acme/bot"},
		{fix.owner.Register(J{"name": "task"}).Token, "Go to its page", "acme/task"},
		{fix.owner.Token, "Revoke it", "Revoke"},
		{fix.InBrowser(fix.owner).Token, "Revoke it", "Sign out"},
		{lead.Pair("builder", "generator").Token, "End the key", "builder"},
		{lead.OK("POST /api/mesh/pair", J{"name": "unpaired"}).Get("data.code").Str, "End the key", "unpaired"},
		{lead.OK("POST /api/mesh/invitation", nil).Get("data.code").Str, "Go to the invitations", "Invitation for a"},
	} {
		fix.agent.Refused("secret_refused", "send", J{"to": outsider.Handle, "text": c.token})
		item := fix.open("secret")
		Lacks(t, item.Body, c.token)
		there := fix.browser.Open(Href(item, c.link))
		Equal(t, there.Status, http.StatusOK)
		Has(t, there.Body, c.there)
	}
}
