package e2e_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestABriefKeepsItsDraftThroughAConflictAReloadAndANewSignIn(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	p.open("/projects")
	p.openDialog("New project")
	p.fill("Name", "Payments")
	p.follow("Create project")
	for _, field := range []string{"Scope", "Goals", "Stack", "Constraints", "Context"} {
		p.fill(field, "first\n"+field)
	}
	p.follow("Save brief")
	p.sees("Saved as version 1")
	lead := owner.In(owner.OK("GET /api/mesh/project", nil).Get("data.projects.0.id").Str)

	p.fill("Goals", "my göals 🎯")
	p.sees("Your draft is kept. Agents")
	p.fill("Goals", "my goals")
	p.until(`!sessionStorage.length`)
	lead.OK("PATCH /api/mesh/brief", J{"goals": "their goals", "stack": "their stack"})
	p.sees("Goals in version 2", "saved version 2 while you had this open", "Your draft is kept")
	p.holds("Goals", "my goals")
	p.click("Save brief")
	p.sees("Not saved yet: version 2 changed the same lines", "their goals")
	p.checkAccessibility("conflict")
	Check(t, p.Do(chromedp.Reload()))
	p.holds("Stack", "their stack")
	p.eval(`document.querySelector("[value=mine]").click(), true`)
	p.follow("Preview")
	p.sees("Your unsaved draft", "my goals")
	p.follow("Text")
	p.holds("Goals", "my goals")

	p.setNetwork(latency, true)
	p.fill("Goals", "our goals")
	p.sees("kept in this tab only")
	s.signIn(s.command("account", "link", "acme"))
	p.setNetwork(latency, false)
	p.sees("Your sign-in has ended")
	p.follow("Sign in again")
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.follow("Sign in")
	p.holds("Goals", "our goals")
	p.follow("Save brief")
	saved := lead.OK("GET /api/mesh/context", nil).Get("data")
	Equal(t, saved.Get("briefVersion").Int(), 3)
	Equal(t, saved.Get("brief.goals").Str, "our goals")
	Equal(t, saved.Get("brief.stack").Str, "their stack")
	Equal(t, saved.Get("brief.scope").Str, "first\nScope")
}

func TestTheTypeScriptClientDoesATicketWhileTheLeadWatchesAndApproves(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	project := owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	lead := owner.In(project)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	lead.OK("POST /api/mesh/ticket", Ticket(J{"sprintId": lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str}))
	lead.OK("POST /api/mesh/ticket", Ticket(J{"title": "Another"}))
	ts := connectTypeScript(p, s.Origin+"/api/mcp", func() { p.eval(`document.querySelector("[value=write]").click(), true`) })
	Equal(t, len(ts.tools), 17)
	p.open("/projects/" + project + "/board")
	stayed := p.withoutReload()
	lands := func(key, column string) {
		p.until(`document.querySelector("#column-` + column + ` #card-` + key + `")`)
	}

	Equal(t, ts.ok("mesh_status", J{}).Get("project.name").Str, "Payments")
	key := ts.ok("mesh_tickets", J{"status": "sprint_backlog"}).Get("0.key").Str
	id := ts.ok("mesh_ticket_get", J{"key": key}).Get("id").Str
	session := ts.ok("mesh_ticket_begin", J{"ticketId": id, "files": []string{"send.go"}, "acknowledgeCriteria": true}).Get("sessionId").Str
	lands(key, "in_progress")
	ts.ok("mesh_ledger_add", J{"type": "PROGRESS", "sessionId": session, "content": "Added backoff"})
	ts.ok("mesh_ledger_add", J{"type": "TESTED", "sessionId": session, "content": "18 passed"})
	ts.ok("mesh_handoff", J{"moduleName": "retry", "summary": "It retries now.", "sessionId": session, "ticketId": id})
	lands(key, "in_review")

	drag := func(column string) {
		p.until(`!document.querySelector("[aria-busy]")`)
		p.eval(`[["dragstart", "#card-PAY-2"], ["drop", "#column-` + column + `"], ["dragend", "#card-PAY-2"]]
			.every(([kind, at]) => (document.querySelector(at).dispatchEvent(new DragEvent(kind, {bubbles: true})), true))`)
	}
	drag("done")
	p.sees("It can move to: sprint backlog, in progress, cancelled")
	drag("sprint_backlog")
	lands("PAY-2", "sprint_backlog")
	p.until(`!document.querySelector("[aria-busy]")`)
	p.eval(`document.querySelector("#card-PAY-2 a").focus(),
		document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", shiftKey: true, bubbles: true}))`)
	p.until(`document.activeElement.closest("#column-in_progress #card-PAY-2")`)
	stayed()

	p.follow("Add retry")
	p.sees("It retries now.", "18 passed")
	p.click("Approve")
	p.sees("PAY-1 is approved")
	Equal(t, ts.ok("mesh_ticket_get", J{"key": key}).Get("status").Str, "done")
}
