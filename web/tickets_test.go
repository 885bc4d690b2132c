package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// newBoard is a project with one ticket, PAY-1, and its lead's browser. ProjectPath is its address.
func newBoard(t *testing.T) (w *World, lead Caller, browser Browser, projectPath string) {
	w = Start(t)
	owner := w.Account("acme")
	id := owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	lead = owner.In(id)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	lead.OK("POST /api/mesh/ticket", Ticket(J{"points": 31}))
	return w, lead, w.SignIn(owner), "/projects/" + id
}

func TestAMoveNeverApprovesAnUnseenHandoff(t *testing.T) {
	_, lead, browser, projectPath := newBoard(t)
	agent := lead.Pair("builder", "generator")
	agent.HandIn("PAY-1")
	dialog := browser.Open(projectPath + "/tickets/PAY-1/move")
	card := regexp.MustCompile(`data-handoff="([^"]+)"`).FindStringSubmatch(browser.Open(projectPath + "/board").Body)
	lead.OK("POST /api/mesh/review", J{"ticketId": "PAY-1", "decision": "send_back", "note": "Again"})
	agent.HandIn("PAY-1")

	conflict := browser.Fill(dialog, "status", "done")
	Has(t, conflict.Body, "handed in again")
	Has(t, browser.Fill(conflict, "status", "done").Body, "handed in again")
	Has(t, browser.Submit(projectPath+"/tickets/PAY-1/drop?from=in_review&handoff="+card[1], "status", "done").Body, "handed in again")
	dialog = browser.Open(projectPath + "/tickets/PAY-1/move")
	Has(t, browser.Fill(dialog, "status", "done").Body, "PAY-1 moved to Done")
	Has(t, browser.Fill(dialog, "status", "done").Body, "PAY-1 was already in Done")
}

func TestACriterionIsTickedOnlyForAKnownPass(t *testing.T) {
	_, lead, browser, projectPath := newBoard(t)
	session := lead.OK("POST /api/mesh/begin",
		J{"ticketId": "PAY-1", "files": []string{"a"}, "acknowledgeCriteria": true}).Get("data.sessionId").Str
	for _, step := range []struct{ kind, content, shown string }{
		{"PROGRESS", "Wrote a test", "A ledger entry"},
		{"TESTED", "FAIL: 3 of 5 failed, exit 1", "A ledger entry: failed"},
		{"TESTED", "Ran it", "A ledger entry: result not stated"},
		{"TESTED", "5 passed", "A ledger entry: passed"},
	} {
		t.Run(step.content, func(t *testing.T) {
			lead, browser := lead.For(t), browser.For(t)
			lead.OK("POST /api/mesh/ledger", J{"type": step.kind, "content": step.content, "sessionId": session})
			page := browser.Open(projectPath + "/tickets/PAY-1").Body
			Has(t, page, step.shown)
			Equal(t, strings.Contains(page, "text-ok"), step.content == "5 passed")
		})
	}
	Has(t, browser.Open(projectPath+"/ledger").Body, "Test failed", "Test passed", "Tested, result not stated")
}

func TestEachOfATicketsErrorsStandsBesideItsField(t *testing.T) {
	_, _, browser, projectPath := newBoard(t)
	page := browser.Fill(browser.Open(projectPath+"/tickets/PAY-1/edit"), "title", " ", "doneDefinition", "short", "points", "101").Body
	Has(t, page, `id="field-title-error"`, `id="field-doneDefinition-error"`, `id="field-points-error"`)
	Equal(t, strings.Count(page, "The title is required."), 1)
}

func TestAProjectsFormsAreOfferedOnlyToThoseWhoMaySendThem(t *testing.T) {
	w, lead, browser, projectPath := newBoard(t)
	sprint := "/sprints/" + lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	agent := "/agents/" + lead.Pair("builder", "generator").ID
	colleague := lead.Admit(w.Account("globex"), "member")
	theirs := w.SignIn(colleague)
	typed := theirs.Open(projectPath + "/tickets/new")
	lead.OK("PATCH /api/mesh/member", J{"id": colleague.ID, "role": "viewer"})
	for _, path := range []string{
		"/tickets/new", "/tickets/PAY-1/edit", "/tickets/PAY-1/move", "/tickets/PAY-1/send-back", "/sprints/new", sprint + "/edit",
		sprint + "/close", "/agents/pair", agent + "/note", agent + "/suspend", agent + "/end",
	} {
		t.Run(path, func(t *testing.T) {
			theirs := theirs.For(t)
			page := theirs.Open(projectPath + path)
			Equal(t, page.Status, http.StatusForbidden)
			Has(t, page.Body, "you are a viewer")
		})
	}
	Has(t, theirs.Fill(typed, "title", "Typed with care").Body, "You are a viewer", "Typed with care")
	Has(t, browser.Open(projectPath+sprint+"/close").Body, "Only the active sprint")
	Has(t, browser.Open(projectPath+"/tickets/PAY-1/send-back").Body, "is not waiting for review")
}

func TestAFilterThatFindsNothingKeepsItsPage(t *testing.T) {
	_, _, browser, projectPath := newBoard(t)
	for path, says := range map[string]string{
		"/ledger?ticket=PAY-9": "has no ticket", "/ledger?type=x": "must be one of",
		"/board?sprint=x": "has no sprint", "/board?status=x": "must be one of",
	} {
		t.Run(path, func(t *testing.T) {
			browser := browser.For(t)
			page := browser.Open(projectPath + path)
			Equal(t, page.Status, http.StatusOK)
			Has(t, page.Body, says, `aria-label="Filters"`)
		})
	}
}

func TestTheBoardKeepsItsColumnsSpellingAndFollowsNewSprints(t *testing.T) {
	_, lead, browser, projectPath := newBoard(t)
	browser.Fill(browser.Open(projectPath+"/settings"), "columns", "QA,  UX review, iOS, écrit")
	lead.OK("PATCH /api/mesh/project/settings", J{"columns": lead.OK("GET /api/mesh/project/settings", nil).Get("data.columns").Value()})
	Has(t, browser.Open(projectPath+"/settings").Body, "QA, UX review, iOS, écrit")
	Has(t, browser.Open(projectPath+"/board").Body, ">QA ", ">UX review ", ">iOS ", ">Écrit ")
	browser.Submit(projectPath+"/tickets/PAY-1/drop", "status", "in_progress")
	Has(t, browser.Submit(projectPath+"/tickets/PAY-1/drop", "status", "ux_review").Body, "PAY-1 moved to UX review")
	Has(t, browser.Open("/me/search?q=retry").Body, "UX review")

	stream := browser.Watch(projectPath + "/board")
	lead.OK("POST /api/mesh/sprint", J{"name": "Launch week"})
	stream.Await(">Launch week</option>")
}

func TestASprintIsPlannedFromEveryOpenTicketAndClosesAsARecord(t *testing.T) {
	_, lead, browser, projectPath := newBoard(t)
	day := func(ago int) string { return time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly) }
	sprint := projectPath + "/sprints/" + lead.OK("POST /api/mesh/sprint", J{"startDate": day(5), "endDate": day(2)}).Get("data.id").Str
	next := lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	browser.Submit(projectPath+"/tickets/PAY-1/drop", "status", "in_progress")
	Has(t, browser.Open(sprint).Body, "assign?ticket=PAY-1")
	Has(t, browser.Submit(sprint+"/assign?ticket=PAY-1").Body, "PAY-1 is in the sprint")
	Has(t, browser.Submit(sprint+"/assign?ticket=PAY-1").Body, "PAY-1 was already in the sprint")
	Has(t, browser.Submit(sprint+"/start").Body, "20.7", "10.3")
	Lacks(t, browser.Open(projectPath+"/sprints/"+next).Body, "Start sprint")

	form := browser.Open(sprint + "/close")
	Has(t, browser.Fill(form, "carryTo", next).Body, "Sprint 1 is closed")
	Has(t, browser.Fill(form, "carryTo", next).Body, "Sprint 1 was already closed")
	Has(t, browser.Submit(sprint+"/assign?out=1&ticket=PAY-1").Body, "had already left", "Carried over to Sprint 2", "Add retry")
}

func TestAFormSentAgainMuchLaterIsDoneOnce(t *testing.T) {
	w, _, browser, projectPath := newBoard(t)
	form := browser.Open(projectPath + "/tickets/PAY-1")
	browser.Fill(form, "text", "One remark")
	w.SQL(`UPDATE projects.replays SET expires_at = expires_at - interval '1 hour'`)
	browser.Fill(form, "text", "One remark")
	browser.Fill(form, "text", "Another")
	Equal(t, w.Count(`SELECT count(*) FROM projects.comments`), 2)
}
