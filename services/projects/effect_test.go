package projects_test

import (
	"fmt"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	getTicket  = "GET /api/mesh/ticket?key="
	editTicket = "PATCH /api/mesh/ticket/content"
)

func TestAWriteThatIsRepeatedSaysSoAndLeavesNoTrace(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 4)
	sprint := lead.OK(planSprint, nil).Get("data.id").Str
	agent.HandIn("PAY-2")
	agent.HandIn("PAY-3")
	agent.OK(begin, beginRequest("PAY-4", "a.go"))
	for _, write := range []struct {
		call string
		body J
	}{
		{updateTicket, J{"ticketId": "PAY-1", "status": "in_progress", "expectedStatus": "backlog", "priority": "high"}},
		{editTicket, J{"ticketId": "PAY-1", "title": " New  title ", "tags": []string{" "}}},
		{"POST /api/mesh/ticket/PAY-1/acknowledge", J{}},
		{review, J{"ticketId": "PAY-2", "decision": "approve"}},
		{review, J{"ticketId": "PAY-3", "decision": "send_back", "note": "Add jitter"}},
		{assignSprint, J{"ticketId": "PAY-1", "sprintId": sprint}},
		{editSprint, J{"id": sprint, "goal": "Ship it"}},
		{"POST /api/mesh/pair", J{"name": "another", "clientId": "form"}},
		{startSprint, J{"id": sprint}},
		{closeSprint, J{"id": sprint}},
		{"POST /api/mesh/claim/release", J{"file": "a.go"}},
		{"POST /api/mesh/agent/suspend", J{"id": agent.ID}},
		{"POST /api/mesh/agent/reinstate", J{"id": agent.ID}},
		{"POST /api/mesh/agent/end", J{"id": agent.ID}},
	} {
		t.Run(write.call, func(t *testing.T) {
			w, lead := w.For(t), lead.For(t)
			Equal(t, lead.OK(write.call, write.body).Get("data.unchanged").Bool(), false)
			before := w.Dump()
			Equal(t, lead.OK(write.call, write.body).Get("data.unchanged").Bool(), true)
			Equal(t, w.Dump(), before)
		})
	}
	lead.Refused("CONFLICT", review, J{"ticketId": "PAY-3", "decision": "send_back", "note": "Another note"})
	lead.Refused("CONFLICT", review, J{"ticketId": "PAY-3", "decision": "approve"})
}

func TestOfTwentyEditsOfOneVersionOneWins(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 1)
	sprint := lead.OK(planSprint, nil).Get("data.id").Str
	for call, fields := range map[string][2]string{editTicket: {"description", "title"}, editSprint: {"goal", "name"}} {
		t.Run(call, func(t *testing.T) {
			lead := lead.For(t)
			field, other := fields[0], fields[1]
			// naming adds the id of what is edited.
			naming := func(body J) J {
				if call == editTicket {
					body["ticketId"] = "PAY-1"
				} else {
					body["id"] = sprint
				}
				return body
			}
			versions := lead.OK(call, naming(J{})).Get("data.versions").Value()
			var saves []<-chan Reply
			for i := range 20 {
				saves = append(saves, Later(func() Reply {
					return lead.Do(call, naming(J{field: fmt.Sprint("text ", i), "expectedVersions": versions}))
				}))
			}
			outcomes := map[string]int{}
			for _, save := range saves {
				outcomes[Receive(t, save).Get("error.[code,details.field]").Raw]++
			}
			Equal(t, outcomes, map[string]int{"[]": 1, `["CONFLICT","` + field + `"]`: 19})
			lead.OK(call, naming(J{other: "Another field", "expectedVersions": versions}))
		})
	}
}

func TestARepeatedPairingGetsTheSameCodeAndANewOneReplacesIt(t *testing.T) {
	_, lead := newProject(t)
	code := func(id string) string {
		return lead.OK("POST /api/mesh/pair", J{"name": "builder", "clientId": id}).Get("data.code").Str
	}
	first := code("one")
	Equal(t, code("one"), first)
	second := code("two")
	lead.With("").Refused("UNAUTHORIZED", "POST /api/mesh/pair/connect", J{"code": first})
	lead.With("").OK("POST /api/mesh/pair/connect", J{"code": second})
}
