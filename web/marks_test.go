package web_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/views/ui"
)

func TestAParticipantHasItsMarkInEveryList(t *testing.T) {
	t.Parallel()
	fix := newFixture(t)
	browser, project := fix.SignIn(fix.owner), fix.path("{project}")
	bot, session := fix.owner.Agent("greeter", Public), fix.Machine(fix.owner).Working(project, "worker")
	key := fix.lead().OK("POST /api/mesh/ticket", Ticket(J{"expectedFiles": []string{"yen.go"}})).Get("data.key").Str
	session.OK("POST /api/mesh/begin", J{"acknowledgeCriteria": true, "ticketId": key, "files": []string{"yen.go"}})
	for page, mark := range map[string]string{
		"/me/keys":                         ui.MarkClasses(bot.ID) + `" data-mark="Gr"`,
		"/me/directory":                    ui.MarkClasses(bot.ID) + `" data-mark="Gr"`,
		"/projects/" + project + "/agents": ui.MarkClasses(session.ID) + `" data-mark="`,
		"/projects/" + project + "/ledger": ui.MarkClasses(session.ID) + `" data-mark="`,
	} {
		Has(t, browser.Open(page).Body, `class="mark `+mark)
	}
}
