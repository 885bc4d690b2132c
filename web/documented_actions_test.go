package web_test

import (
	"net/http"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// The proxy fails this test on any argument that is not documented.
func TestNoFormSendsAVendorAnArgumentOfOurs(t *testing.T) {
	t.Parallel()
	flaky := newFlakyFixture(t, false, 0)
	flaky.browser.Open(flaky.path("/projects/{project}"))
	forms := postedForms(crawl(flaky.browser, flaky.data.addresses()))
	flaky.data.snapshot()
	stored := 0
	for _, form := range forms {
		answer := flaky.press(withAnEdit(form))
		if answer.Status >= http.StatusInternalServerError || answer.Status == http.StatusUnprocessableEntity {
			t.Errorf("%s is offered, and answers %d %s", addressKind(form.Action), answer.Status, alertsOf(answer.Body))
		}
		if flaky.stored() {
			stored++
			flaky.undo()
		}
	}
	Equal(t, stored > 20, true)
}

func TestAVendorsWritesAreToldTruthfully(t *testing.T) {
	t.Parallel()
	flaky := newFlakyFixture(t, false, 0)
	browser := flaky.browser
	twice := func(address, first, second string, pairs ...string) {
		t.Helper()
		form := browser.Open(flaky.path(address))
		Has(t, browser.Fill(form, pairs...).Body, first)
		Has(t, browser.Fill(form, pairs...).Body, second)
	}
	twice("/me/agents/{agent}/edit", "Saved acme/secret-agent", "Nothing changed", "title", "Reviews code")
	twice("/me/channels/{channel}/edit", "Saved acme/#secret-channel", "Nothing changed", "description", "Plans")
	hooli := flaky.Account("hooli")
	hooli.OK("create", J{"name": "lobby", "kind": "public", "creator": hooli.Agent("host", Public).ID})
	twice("/me/channels/join", "Joined #lobby", "Already in #lobby", "channel", "#lobby")
	flaky.spam.OK("join", J{"channel": "#lobby"})
	said := flaky.spam.Say("#lobby", "pills")
	flaky.awaitHealthy()
	report := messageAddress(said) + "/report"
	twice(report, "Reported to the moderators of #lobby", "No moderator of #lobby received this")
	twice("/me/moderation/in/{channel}/{seq}/remove", "The message is removed", "You had already removed", "reason", "spam")
	twice("/projects/{project}/tickets/{waiting}/move", "moved to In progress", "was already in In progress", "status", "in_progress")

	Has(t, browser.Fill(browser.Open("/me/channels/new"), "name", "fresh").Body, "Created acme/#fresh")
	invite := browser.Open(flaky.path("/me/channels/{channel}/invite"))
	Has(t, browser.Fill(invite, "participant", "initech/bot").Body, "Invited initech")
	Has(t, browser.Fill(invite, "participant", " @Globex/bot").Body, "is in acme/#secret-channel already")
	Has(t, browser.Fill(invite, "participant", "acme").Body, "your own account")
	twice("/me/channels/{channel}/members/{member}/leave", "Left acme/#secret-channel", "acme/#secret-channel")
}
