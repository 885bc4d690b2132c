package web_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestPagesSayWhatBecameOfASprintAndItsTickets(t *testing.T) {
	_, lead, browser, projectPath := newBoard(t)
	first := lead.OK("POST /api/mesh/sprint", J{"name": "Launch week"}).Get("data.id").Str
	next := lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	sprint := projectPath + "/sprints/" + first
	browser.Submit(sprint + "/assign?ticket=PAY-1")
	browser.Submit(sprint + "/start")
	Has(t, browser.Open(projectPath+"/tickets/PAY-1").Body, ">Launch week</a>")
	Has(t, browser.Open(sprint+"/close").Body, `value="`+next+`" selected`)

	agent := lead.Pair("finisher", "generator")
	Lacks(t, browser.Open(projectPath+"/agents").Body, "Clean handoffs")
	agent.HandIn("PAY-1")
	Has(t, browser.Open(projectPath+"/agents").Body, "Clean handoffs", "100%")

	lead.OK("POST /api/mesh/review", J{"ticketId": "PAY-1", "decision": "approve"})
	browser.Submit(sprint + "/close")
	Lacks(t, browser.Open(sprint).Body, "Reopened")
	lead.OK("PATCH /api/mesh/ticket", J{"ticketId": "PAY-1", "status": "backlog"})
	Has(t, browser.Open(sprint).Body, "Finished", "Reopened since")
}
