package e2e_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// atBoard has a lead at the board of a project with two tickets.
func atBoard(t *testing.T) (Caller, tab, string) {
	_, owner, p := signedIn(t)
	project := owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	lead := owner.In(project)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	lead.OK("POST /api/mesh/ticket/batch", J{"tickets": []J{Ticket(), Ticket()}})
	p.open("/projects/" + project + "/board")
	return lead, p, "/projects/" + project
}

func TestTheBoardDoesNothingThatWasNotSeenOrAskedFor(t *testing.T) {
	t.Parallel()
	lead, p, _ := atBoard(t)
	agent := lead.Pair("builder", "generator")
	status := func(key string) string { return lead.OK("GET /api/mesh/ticket?key="+key, nil).Get("data.status").Str }

	// A choice that has yet to be applied outlasts a new sprint.
	const filter = `document.querySelector("select[name=sprint]")`
	first := lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	p.until(filter + `.options.length === 2`)
	p.eval(filter + `.selectedIndex = 1`)
	lead.OK("POST /api/mesh/sprint", nil)
	p.until(filter + `.options.length === 3`)
	Equal(t, p.eval(filter+`.value`), first)

	agent.HandIn("PAY-1")
	p.until(`document.querySelector("#column-in_review #card-PAY-1")`)
	p.eval(`document.querySelector("#card-PAY-1").dispatchEvent(new DragEvent("dragstart", {bubbles: true}))`)
	lead.OK("POST /api/mesh/review", J{"ticketId": "PAY-1", "decision": "send_back", "note": "Again"})
	agent.HandIn("PAY-1")
	p.eval(`["drop", "dragend"]
		.map((kind) => document.querySelector("#column-done").dispatchEvent(new DragEvent(kind, {bubbles: true})))`)
	p.sees("PAY-1 was handed in again")
	Equal(t, status("PAY-1"), "in_review")

	lead.OK("PATCH /api/mesh/ticket", J{"ticketId": "PAY-2", "status": "in_progress"})
	lead.OK("PATCH /api/mesh/ticket", J{"ticketId": "PAY-2", "status": "blocked"})
	p.until(`document.querySelector("#column-blocked #card-PAY-2")`)
	p.eval(`document.querySelector("#card-PAY-2 a")
		.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", shiftKey: true, bubbles: true}))`)
	p.until(`document.querySelector("dialog[open] [value=cancelled]:checked")`)
	Equal(t, status("PAY-2"), "blocked")
	p.click("Move ticket")
	p.sees("PAY-2 moved to Cancelled")
}

func TestADraftOfACriterionNeverReplacesAColleaguesUnseen(t *testing.T) {
	t.Parallel()
	lead, p, project := atBoard(t)
	const row = `document.querySelector("[name=criterion-1-title]")`
	p.open(project + "/tickets/PAY-1/edit")
	p.eval(row + `.focus(), true`)
	p.press("Mine")
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-1", "acceptanceCriteria": []J{
		{"title": "It retries", "evidence": "ledger"}, {"title": "Theirs", "evidence": "pr"},
	}})
	p.reload()
	p.until(row + `?.value === "Mine"`)
	p.click("Save ticket")
	p.sees("Not saved", "2. Theirs (a pull request)")
	Equal(t, p.eval(row+`.value`), "Mine")
	Equal(t, lead.OK("GET /api/mesh/ticket?key=PAY-1", nil).Get("data.acceptanceCriteria.1.title").Str, "Theirs")
}
