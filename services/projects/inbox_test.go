package projects_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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

func TestAChangeOfRoleAnnouncesAnInboxOnceHoweverManyItemsMove(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 3)
	for _, key := range []string{"PAY-1", "PAY-2", "PAY-3"} {
		agent.HandIn(key)
	}
	member := lead.Admit(w.Account("globex"), "member")

	var heard []string
	config := w.DB.Projects.Config().ConnConfig
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { heard = append(heard, notice.Message) }
	config.RuntimeParams["meshdeck.has_bus"] = "true"
	conn, err := pgx.ConnectConfig(t.Context(), config)
	Check(t, err)
	defer conn.Close(t.Context())
	for _, change := range []struct {
		role  string
		items int64
	}{{"viewer", 0}, {"lead", 3}} {
		heard = nil
		_, err := conn.Exec(t.Context(), `UPDATE projects.members SET role = $1 WHERE account_id = $2`, change.role, member.ID)
		Check(t, err)
		Equal(t, heard, []string{"inbox:" + member.ID + " inbox "})
		Equal(t, inboxOf(member).Get("#").Int(), change.items)
	}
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
