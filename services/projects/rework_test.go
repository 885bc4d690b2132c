package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

func TestAnAgentThatTakesOverReadsWhyWorkWasSentBack(t *testing.T) {
	_, lead, agent := working(t, 1)
	agent.HandIn("PAY-1")
	lead.OK("POST /api/mesh/agent/end", J{"id": agent.ID})
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Add jitter"})
	Has(t, lead.Pair("next", "generator").OK("GET /api/mesh/ticket?key=PAY-1", nil).Raw, "Sent back: Add jitter")
}

func TestATicketMovedToTheBacklogCanBePlannedAgain(t *testing.T) {
	_, lead, _ := working(t, 1)
	plan := J{"ticketId": "PAY-1", "sprintId": lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str}
	assign := func() string {
		return lead.OK("POST /api/mesh/sprint/assign", plan).Get("data.[ticket.status,changed]").Raw
	}
	assign()
	lead.OK(update, J{"ticketId": "PAY-1", "status": "backlog"})
	Equal(t, assign(), `["sprint_backlog",true]`)
	Equal(t, assign(), `["sprint_backlog",false]`)
}
