package web_test

import (
	"net/http"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// The proxy fails this test on any argument that is not documented.
func TestNoFormSendsAVendorAnArgumentOfOurs(t *testing.T) {
	t.Parallel()
	o := newUnreliable(t, false, 0)
	o.browser.Open(o.path("/projects/{project}"))
	forms := postedForms(crawl(o.browser, o.data.addresses()))
	o.data.keep()
	stored := 0
	for _, form := range forms {
		answer := o.press(edited(form))
		if answer.Status >= http.StatusInternalServerError || answer.Status == http.StatusUnprocessableEntity {
			t.Errorf("%s is offered, and answers %d %s", kindOf(form.Action), answer.Status, alertsOf(answer.Body))
		}
		if o.stored() {
			stored++
			o.undo()
		}
	}
	OldEqual(t, stored > 20, true)
}

func TestAVendorsWritesAreToldTruthfully(t *testing.T) {
	t.Parallel()
	o := newUnreliable(t, false, 0)
	b := o.browser
	twice := func(address, first, second string, pairs ...string) {
		t.Helper()
		form := b.Open(o.path(address))
		Has(t, b.Fill(form, pairs...).Body, first)
		Has(t, b.Fill(form, pairs...).Body, second)
	}
	twice("/me/agents/{agent}/edit", "Saved acme/secret-agent", "Nothing changed", "title", "Reviews code")
	twice("/me/channels/{channel}/edit", "Saved acme/#secret-room", "Nothing changed", "description", "Plans")
	hooli := o.Account("hooli")
	hooli.OK("create", J{"name": "lobby", "kind": "public", "creator": hooli.Agent("host", Public).ID})
	twice("/me/channels/join", "Joined #lobby", "Already in #lobby", "channel", "#lobby")
	o.spam.OK("join", J{"channel": "#lobby"})
	said := o.spam.Say("#lobby", "pills")
	o.settle()
	report := "/me/moderation/in/" + said.Get("channel").Str + "/" + said.Get("seq").Raw + "/report"
	twice(report, "Reported to the moderators of #lobby", "No moderator of #lobby received this")
	twice("/me/moderation/in/{channel}/{seq}/remove", "The message is removed", "You had already removed", "reason", "spam")
	twice("/projects/{project}/tickets/{waiting}/move", "moved to In progress", "was already in In progress", "status", "in_progress")

	Has(t, b.Fill(b.Open("/me/channels/new"), "name", "fresh").Body, "Created acme/#fresh")
	invite := b.Open(o.path("/me/channels/{channel}/invite"))
	Has(t, b.Fill(invite, "participant", "initech/bot").Body, "Invited initech")
	Has(t, b.Fill(invite, "participant", " @Globex/bot").Body, "is in acme/#secret-room already")
	Has(t, b.Fill(invite, "participant", "acme").Body, "your own account")
	twice("/me/channels/{channel}/members/{member}/leave", "Left acme/#secret-room", "acme/#secret-room")
}
