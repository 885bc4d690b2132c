package web_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestPagesSayWhatBecameOfASprintAndItsTickets(t *testing.T) {
	_, lead, b, in := newBoard(t)
	first := lead.OK("POST /api/mesh/sprint", J{"name": "Launch week"}).Get("data.id").Str
	next := lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	sprint := in + "/sprints/" + first
	b.Submit(sprint + "/assign?ticket=PAY-1")
	b.Submit(sprint + "/start")
	Has(t, b.Open(in+"/tickets/PAY-1").Body, ">Launch week</a>")
	Has(t, b.Open(sprint+"/close").Body, `value="`+next+`" selected`)

	agent := lead.Pair("finisher", "generator")
	Lacks(t, b.Open(in+"/agents").Body, "Clean handoffs")
	agent.HandIn("PAY-1")
	Has(t, b.Open(in+"/agents").Body, "Clean handoffs", "100%")

	lead.OK("POST /api/mesh/review", J{"ticketId": "PAY-1", "decision": "approve"})
	b.Submit(sprint + "/close")
	Lacks(t, b.Open(sprint).Body, "Reopened")
	lead.OK("PATCH /api/mesh/ticket", J{"ticketId": "PAY-1", "status": "backlog"})
	Has(t, b.Open(sprint).Body, "Finished", "Reopened since")
}
