package projects_test

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func inboxOf(person Caller) gjson.Result { return person.OK("inbox", nil).Get("items") }

func TestItemsSayEnoughToDecide(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 2)
	agent.HandIn("PAY-1")
	item := inboxOf(lead).Get("0")
	Equal(t, item.Get("[kind,from,title,text,tests,result,role]").Raw,
		`["handoff","builder","Add retry","It retries now.","All passed.","passed","lead"]`)
	lead.OK(review, J{"ticketId": item.Get("ticket").Str, "decision": "approve", "handoffId": item.Get("handoff").Str})

	session := agent.OK(begin, beginRequest("PAY-2", "a")).Get("data.sessionId").Str
	agent.OK(logEntry, J{"type": "BLOCKED", "content": "I need the key.", "sessionId": session})
	agent.OK(updateTicket, J{"ticketId": "PAY-2", "status": "blocked"})
	Equal(t, inboxOf(lead).Get("#.[kind,ticket,text]").Raw, `[["blocker","PAY-2","I need the key."]]`)
	lead.OK(addComment, J{"ticketId": "PAY-2", "text": "It is in the vault."})

	boss := lead.Pair("boss", "orchestrator")
	boss.OK(logEntry, J{"type": "BLOCKED", "content": "What is next?"})
	Equal(t, inboxOf(lead).Get("#.[kind,ticket,agent]").Raw, `[["blocker","`+boss.ID+`"]]`)
	lead.OK(addNote, J{"agentId": boss.ID, "text": "Refunds."})
	Equal(t, inboxOf(lead).Raw, "[]")
}

func TestManyAlertsMakeFewItemsAndBuryNoCriticalOne(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	alert := func(severity, content string) {
		agent.OK(logEntry, J{"type": "ALERT", "severity": severity, "content": content, "sessionId": session})
	}
	alert("info", "For the record.")
	Equal(t, inboxOf(lead).Raw, "[]")
	alert("", "Unstated.")
	for i := range 20 {
		alert("warning", fmt.Sprint("Slow ", i))
	}
	alert("critical", "A key leaked.")
	Equal(t, inboxOf(lead).Get("#.[text,urgent,count]").Raw,
		`[["A key leaked.",true,1],["Unstated.",true,1],["Slow 19",17],["Slow 2",1],["Slow 1",1],["Slow 0",1]]`)
	lead.OK(addNote, J{"agentId": agent.ID, "text": "Which?"})
	Equal(t, inboxOf(lead).Get("0.[text,suspended]").Raw, `["A key leaked.",true]`)
	lead.OK("POST /api/mesh/agent/reinstate", J{"id": agent.ID})
	Equal(t, inboxOf(lead).Raw, "[]")
}
