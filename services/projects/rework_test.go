package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnAgentThatTakesOverReadsWhyWorkWasSentBack(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	agent.HandIn("PAY-1")
	lead.OK("POST /api/mesh/agent/end", J{"id": agent.ID})
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Add jitter"})
	Has(t, lead.Pair("next", "generator").OK("GET /api/mesh/ticket?key=PAY-1", nil).Raw, "Sent back: Add jitter")
}

func TestATicketMovedToTheBacklogCanBePlannedAgain(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 1)
	plan := J{"ticketId": "PAY-1", "sprintId": lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str}
	lead.OK(assignSprint, plan)
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "backlog"})
	first := lead.OK(assignSprint, plan).Get("data")
	Equal(t, first.Get("ticket.status").Str, "sprint_backlog")
	Equal(t, first.Get("changed").Bool(), true)
	again := lead.OK(assignSprint, plan).Get("data")
	Equal(t, again.Get("ticket.status").Str, "sprint_backlog")
	Equal(t, again.Get("changed").Raw, "false")
}

func TestATicketThatIsSentBackHoldsItsFilesAgainOrSaysToBeginAgain(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 2)
	other := lead.Pair("other", "generator")
	session := agent.OK(begin, beginRequest("PAY-1", "a.go", "b.go")).Get("data.sessionId").Str
	handIn := func() {
		agent.OK(logEntry, J{"type": "TESTED", "content": "ok", "sessionId": session})
		agent.OK(handoff, J{"moduleName": "m", "summary": "s", "sessionId": session})
		Equal(t, stringsOf(lead.OK(getTicket+"PAY-1", nil).Get("data.handoff.changedFiles")), []string{"a.go", "b.go"})
	}
	sendBack := J{"ticketId": "PAY-1", "decision": "send_back", "note": "Again"}
	resume := func() string { return agent.OK(getContext, nil).Get("data.resume.{claimedFiles,filesToClaim}").Raw }

	handIn()
	lead.OK(review, sendBack)
	Equal(t, resume(), `{"claimedFiles":["a.go","b.go"]}`)
	other.Refused("CONFLICT", begin, beginRequest("PAY-2", "b.go"))

	handIn()
	other.OK(begin, beginRequest("PAY-2", "B.go"))
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "in_progress"})
	Equal(t, resume(), `{"claimedFiles":["a.go"],"filesToClaim":["b.go"]}`)

	handIn()
	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '1 day' WHERE name = 'builder'`)
	lead.OK(review, sendBack)
	Equal(t, resume(), `{"filesToClaim":["a.go","b.go"]}`)
	Has(t, agent.Connect("/api/mcp", WithSessions).OK("mesh_status", nil).Get("resume.nextAction").Str, "Begin PAY-1 again")
	handIn()
}

func TestAPersonApprovesAnAgentsWork(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 2)
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "in_progress"})
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "in_review", "reviewHandoff": J{"summary": "Dragged."}})
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "For an agent"})
	agent.HandIn("PAY-1")
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "approve"})

	// With a person's token, it is their generator that works, and it alone that may not approve.
	lead.HandIn("PAY-2")
	tool := w.Tool(lead, "/api/mcp", "project", lead.Header.Get("X-Mesh-Project"), "access", "write").Connect("/api/mcp", WithSessions)
	tool.Refused("SELF_APPROVAL", "mesh_ticket_update", J{"ticketId": "PAY-2", "status": "done"})
	lead.OK(review, J{"ticketId": "PAY-2", "decision": "approve"})
}

func TestTheTicketsOfAnAgentThatCanNoLongerWorkAreReadyForAnother(t *testing.T) {
	for name, lose := range map[string]func(lead, person, agent Caller){
		"removed": func(lead, person, _ Caller) { lead.OK("POST /api/mesh/member/remove", J{"id": person.ID}) },
		"demoted": func(lead, person, _ Caller) { lead.OK("PATCH /api/mesh/member", J{"id": person.ID, "role": "viewer"}) },
		"ended":   func(lead, _, agent Caller) { lead.OK("POST /api/mesh/agent/end", J{"id": agent.ID}) },
	} {
		t.Run(name, func(t *testing.T) {
			w, lead, next := projectWithAgent(t, 3)
			person := lead.Admit(w.Account("globex"), "lead")
			agent := person.Pair("theirs", "generator")
			lead.OK(updateTicket, J{"ticketId": "PAY-2", "status": "sprint_backlog"})
			agent.OK(begin, beginRequest("PAY-1", "a"))
			agent.OK(begin, beginRequest("PAY-2", "b"))
			agent.HandIn("PAY-3")
			lose(lead, person, agent)
			ready := func() string { return next.OK(getContext, nil).Get("data.workSurface.ready.#.[key,status]").Raw }
			Equal(t, ready(), `[["PAY-2","sprint_backlog"],["PAY-1","backlog"]]`)
			Has(t, next.OK("GET /api/mesh/search?scope=ledger&q=pay-1+LONGER", nil).Raw, "as theirs can no longer work on it")
			lead.OK(review, J{"ticketId": "PAY-3", "decision": "send_back", "note": "Again"})
			Has(t, ready(), `["PAY-3","backlog"]`)
			next.OK(begin, beginRequest("PAY-1", "a", "b"))
		})
	}
}
