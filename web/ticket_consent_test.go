package web_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAPersonAgreesOnlyToTheTicketThatTheyWereShown(t *testing.T) {
	_, lead, browser, projectPath := newBoard(t)
	key := lead.OK("POST /api/mesh/ticket", Ticket(J{"riskClass": "irreversible"})).Get("data.key").Str
	agent, page := lead.Pair("dropper", "generator"), projectPath+"/tickets/"+key
	begin := J{"ticketId": key, "files": []string{"a"}, "acknowledgeCriteria": true}
	Has(t, browser.Open(page).Body, "no agent can begin it")
	agent.Refused("CONSENT_REQUIRED", "POST /api/mesh/begin", begin)
	Has(t, browser.Open(page).Body, "Asked by dropper")

	form := browser.Open(page + "/agree")
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": key, "description": "Drop every table."})
	refused := browser.Fill(form, "note", "Go on.")
	Has(t, refused.Body, "after you looked", "Drop every table.", "Go on.")
	Has(t, browser.Fill(refused).Body, key+" is agreed. dropper hears it at its next call", "acme agreed")
	agent.OK("POST /api/mesh/begin", begin)

	Has(t, browser.Fill(browser.Open(page), "text", "Slowly.").Body, "dropper hears it at its next call", "Not yet seen by the agent")
	Has(t, browser.Fill(browser.Open(page+"/decline"), "note", "Not today.").Body, "acme declined", "Not today.")
	Has(t, browser.Fill(browser.Open(projectPath+"/settings"), "requireConsent", "").Body, "Settings saved")
	Lacks(t, browser.Open(page).Body, "acme declined")
}
