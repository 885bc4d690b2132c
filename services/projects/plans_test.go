package projects_test

import (
	_ "embed"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

//go:embed testdata/skewed.sql
var skewedRows string

// aPage is how many rows a statement may read: about a page, and never a project's whole history.
const aPage = 1000

func TestHotCallsReadLittleOfSkewedData(t *testing.T) {
	w, lead := newProject(t)
	agent := lead.Pair("bot", "generator")
	rows := strings.NewReplacer(":project", "'"+lead.Header.Get("X-Mesh-Project")+"'", ":agent", "'"+agent.ID+"'").Replace(skewedRows)
	_, err := w.DB.Projects.Exec(t.Context(), rows+"ANALYZE")
	Check(t, err)
	w.RecordPlans(w.DB.Projects)

	for _, path := range []string{
		"project", "context", "overview", "board", "board?status=backlog", "board?status=done", "board/columns",
		"search?q=4321", "search?q=retry", "project/search?q=PAY-4321", "ticket?id=PAY-4321",
		"ledger?q=quagga", "ledger?q=step&uncounted=true", "search?scope=ledger&q=quagga", "search?scope=ledger&q=step",
		"board/columns?readiness=ready&countUpTo=50&limit=15",
		"ledger", "ledger?ticketId=PAY-1", "ledger?type=TESTED", "agent", "claim", "sprint", "project/session",
	} {
		t.Run(path, func(t *testing.T) {
			w.For(t).ReadsAtMost(aPage, func() { lead.For(t).OK("GET /api/mesh/"+path, nil) })
		})
	}
	t.Run("an agent's tickets, which are counted", func(t *testing.T) {
		w.For(t).ReadsAtMost(5000+aPage, func() { lead.For(t).OK("GET /api/mesh/board?assigneeId="+agent.ID, nil) })
	})
	t.Run("columns that are counted only so far", func(t *testing.T) {
		columns := lead.For(t).OK("GET /api/mesh/board/columns?q=retry&countUpTo=600", nil).Get("data.columns")
		Equal(t, columns.Get(`#(count>0)#.[status,count,atLeast]`).Raw, `[["backlog",500],["done",600,true]]`)
	})
	t.Run("an agent's context", func(t *testing.T) {
		w.For(t).ReadsAtMost(aPage, func() { agent.For(t).OK(getContext, nil) })
	})
	t.Run("a ticket from beginning to handoff", func(t *testing.T) {
		w.For(t).ReadsAtMost(aPage, func() { agent.For(t).HandIn("PAY-10") })
	})
	t.Run("people's words and the inbox", func(t *testing.T) {
		lead, agent := lead.For(t), agent.For(t)
		lead.OK(editTicket, J{"ticketId": "PAY-40", "riskClass": "irreversible", "description": "x",
			"doneDefinition": "The table has been dropped."})
		w.For(t).ReadsAtMost(aPage, func() {
			agent.Refused(consentRequired, begin, beginRequest("PAY-40", "a"))
			Equal(t, inboxOf(lead).Get("0.kind").Str, "consent")
			lead.OK(consent, agreement(lead, "PAY-40"))
			session := agent.OK(begin, beginRequest("PAY-40", "a")).Get("data.sessionId").Str
			agent.OK(logEntry, J{"type": "ALERT", "content": "x", "sessionId": session})
			agent.OK(updateTicket, J{"ticketId": "PAY-40", "status": "blocked"})
			seen := agent.OK(addComment, J{"ticketId": "PAY-40", "text": "x"}).Get("fromPeople.notes.#.id").Value()
			Equal(t, stringsOf(inboxOf(lead).Get("#.kind"))[:4], []string{"alert", "comment", "blocker", "handoff"})
			agent.OK(notesSeen, J{"seen": seen})
			lead.OK(addComment, J{"ticketId": "PAY-40", "text": "x"})
			lead.OK(addNote, J{"agentId": agent.ID, "text": "x"})
		})
	})
	machine := w.Machine(lead)
	session := startSession(machine, "one")
	for name, key := range map[string]string{"a signed-in tool": "PAY-20", "a machine's session": "PAY-30"} {
		t.Run(name, func(t *testing.T) {
			tool := map[string]Caller{"PAY-20": machine, "PAY-30": session.Caller}[key].For(t)
			w.For(t).ReadsAtMost(aPage, func() {
				tool.OK(begin, beginRequest(key, key))
				tool.OK(getContext, nil)
				tool.OK(allClaims, nil)
				tool.OK(reportSession, J{"session": session.ID})
				tool.HandIn(key)
			})
		})
	}
}

func TestTenThousandDraftsSlowNoHotCall(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 0)
	// The drafts come first on the board, and a thousand closed tickets last. The first 2,000 wait in a chain.
	w.SQL(`
		INSERT INTO projects.tickets (project_id, number, key, title, type, description, risk_class, expected_files, criteria,
			done_definition, verification, tags, priority, points, folded, status, position, created_by, draft)
		SELECT $1, n, 'PAY-' || n, 'Draft', '', '', '', '{}', '[]', '', '', '{}', 'high', 0, '',
			CASE WHEN n > 10000 THEN 'done' ELSE 'backlog' END, n, 'acme', true
		FROM generate_series(1, 11000) n`, projectOf(lead))
	w.SQL(`
		INSERT INTO projects.ticket_waits
		SELECT * FROM (SELECT id, lag(id) OVER (ORDER BY number) AS before FROM projects.tickets WHERE number <= 2000) t
		WHERE before IS NOT NULL`)
	key := lead.OK(createTicket, Ticket()).Get("data.key").Str
	w.SQL(`ANALYZE projects.tickets, projects.ticket_waits`)
	w.RecordPlans(w.DB.Projects)

	for _, path := range []string{"overview", "board", "board/columns", "board?status=backlog", "ticket?id=PAY-1000"} {
		t.Run(path, func(t *testing.T) {
			w.For(t).ReadsAtMost(aPage, func() { lead.For(t).OK("GET /api/mesh/"+path, nil) })
		})
	}
	tools := agent.Connect("/api/mcp", Sessionless)
	w.ReadsAtMost(aPage, func() {
		status := tools.Text("mesh_status", J{})
		Has(t, status, key, `"PAY-1"`)
		Equal(t, len(status) < 2500, true)
		Equal(t, tools.OK("mesh_tickets", J{}).Get("0.key").Str, key)
		Equal(t, tools.OK("mesh_tickets", J{"status": "sprint_backlog"}).Get("0.key").Str, key)
		Equal(t, tools.OK("mesh_tickets", J{"readiness": "draft"}).Get("#").Int(), 20)
	})
	lead.Refused("CONFLICT", addWait, J{"ticketId": "PAY-1", "waitsFor": "PAY-2000"})
}
