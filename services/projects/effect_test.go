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
	w, lead, agent := working(t, 4)
	sprint := lead.OK(planSprint, nil).Get("data.id").Str
	agent.HandIn("PAY-2")
	agent.HandIn("PAY-3")
	agent.OK(begin, start("PAY-4", "a.go"))
	for _, write := range []struct {
		call string
		body J
	}{
		{update, J{"ticketId": "PAY-1", "status": "in_progress", "expectedStatus": "backlog", "priority": "high"}},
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
		first, before := lead.OK(write.call, write.body), w.Dump()
		second := lead.OK(write.call, write.body)
		OldEqual(t, []any{write.call, first.Get("data.unchanged").Bool(), second.Get("data.unchanged").Bool(), w.Dump() == before},
			[]any{write.call, false, true, true})
	}
	lead.Refused("CONFLICT", review, J{"ticketId": "PAY-3", "decision": "send_back", "note": "Another note"})
	lead.Refused("CONFLICT", review, J{"ticketId": "PAY-3", "decision": "approve"})
}

func TestOfTwentyEditsOfOneVersionOneWins(t *testing.T) {
	_, lead, _ := working(t, 1)
	sprint := lead.OK(planSprint, nil).Get("data.id").Str
	for call, fields := range map[string][2]string{editTicket: {"description", "title"}, editSprint: {"goal", "name"}} {
		field, other := fields[0], fields[1]
		object := func(more J) J {
			if call == editTicket {
				more["ticketId"] = "PAY-1"
			} else {
				more["id"] = sprint
			}
			return more
		}
		versions := lead.OK(call, object(J{})).Get("data.versions").Value()
		var saves []<-chan Reply
		for i := range 20 {
			saves = append(saves, Later(func() Reply {
				return lead.Do(call, object(J{field: fmt.Sprint("text ", i), "expectedVersions": versions}))
			}))
		}
		outcomes := map[string]int{}
		for _, save := range saves {
			outcomes[Receive(t, save).Get("error.[code,details.field]").Raw]++
		}
		OldEqual(t, outcomes, map[string]int{"[]": 1, `["CONFLICT","` + field + `"]`: 19})
		lead.OK(call, object(J{other: "Another field", "expectedVersions": versions}))
	}
}

func TestARepeatedPairingGetsTheSameCodeAndANewOneReplacesIt(t *testing.T) {
	_, lead := newProject(t)
	code := func(id string) string {
		return lead.OK("POST /api/mesh/pair", J{"name": "builder", "clientId": id}).Get("data.code").Str
	}
	first := code("one")
	OldEqual(t, code("one"), first)
	second := code("two")
	lead.With("").Refused("UNAUTHORIZED", "POST /api/mesh/pair/connect", J{"code": first})
	lead.With("").OK("POST /api/mesh/pair/connect", J{"code": second})
}
