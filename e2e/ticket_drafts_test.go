package e2e_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestADraftIsFiledSelectedAndCompletedAtTheBoard(t *testing.T) {
	t.Parallel()
	lead, p, project := atBoard(t)
	p.openDialog("New draft")
	p.fill("Title", "Login button is off on iOS")
	p.click("Save draft")
	p.sees("Created PAY-3 as a draft")

	Check(t, p.Look(1280, "light"))
	const board = `document.querySelector(".board")`
	p.until(board + `.scrollWidth === ` + board + `.clientWidth`)

	// The ticks outlast a colleague's change.
	p.until(`document.querySelector("#card-PAY-3")`)
	p.eval(`["PAY-1", "PAY-3"].map((key) => document.getElementById("pick-" + key + ".backlog").click()), true`)
	lead.OK("POST /api/mesh/ticket/wait", J{"ticketId": "PAY-2", "waitsFor": "PAY-3"})
	p.sees("Waits for PAY-3", "2 selected")
	p.openDialog("Move the selected tickets")
	p.eval(`document.querySelector("dialog [value=in_progress]").click(), true`)
	p.click("Move tickets")
	p.sees("Moved 1 of 2 tickets", "PAY-3 is a draft")
	p.until(`document.querySelector("#column-in_progress #card-PAY-1")`)

	p.open(project + "/tickets/PAY-3/edit")
	p.fill("Description", "It is ten pixels off.")
	p.click("Save as ready")
	p.sees("The verification command needs at least 10 characters")
	p.click("Save draft")
	p.sees("Saved PAY-3", "This is a draft", "It is ten pixels off.")

	additions := Ticket(J{"ticketId": "PAY-3"})
	delete(additions, "title")
	lead.Pair("builder", "generator").OK("POST /api/mesh/ticket/complete", additions)
	p.sees("completed the draft")
	p.stopsSeeing("This is a draft")

	p.open(project + "/tickets/new")
	p.fill("Title", "Another")
	p.click("Save as draft")
	p.sees("Created PAY-4 as a draft")
	p.fill("Add a comment", "Half a thought")
	lead.OK("POST /api/mesh/project/archive", nil)
	p.sees("This project is archived", "What you were typing is not saved")
	p.stopsSeeing("Add a comment")
	p.until(`document.querySelector("#unsaved textarea").value === "Half a thought"`)
	lead.OK("POST /api/mesh/project/restore", nil)
	p.stopsSeeing("What you were typing")
	p.holds("Add a comment", "Half a thought")
}

func TestThePaletteSuggestsTheProjectThatOneIsIn(t *testing.T) {
	t.Parallel()
	lead, p, _ := atBoard(t)
	lead.OK("POST /api/mesh/project", J{"name": "Another"})
	p.openDialog("Search")
	p.press("Fix the logo")
	p.sees("New draft ticket “Fix the logo”")
	p.click("New draft ticket “Fix the logo”")
	p.sees("A title is enough.")
	p.click("Save draft")
	p.sees("Created PAY-3 as a draft")
}
