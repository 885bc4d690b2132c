package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// newBoard is a project with one ticket, PAY-1, and its lead's browser. In is its address.
func newBoard(t *testing.T) (w *World, lead Caller, b Browser, in string) {
	w = Start(t)
	owner := w.Account("acme")
	id := owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	lead = owner.In(id)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	lead.OK("POST /api/mesh/ticket", Ticket(J{"points": 31}))
	return w, lead, w.SignIn(owner), "/projects/" + id
}

func TestAMoveNeverApprovesAnUnseenHandoff(t *testing.T) {
	_, lead, b, in := newBoard(t)
	agent := lead.Pair("builder", "generator")
	agent.HandIn("PAY-1")
	dialog := b.Open(in + "/tickets/PAY-1/move")
	card := regexp.MustCompile(`data-handoff="([^"]+)"`).FindStringSubmatch(b.Open(in + "/board").Body)
	lead.OK("POST /api/mesh/review", J{"ticketId": "PAY-1", "decision": "send_back", "note": "Again"})
	agent.HandIn("PAY-1")

	told := b.Fill(dialog, "status", "done")
	Has(t, told.Body, "handed in again")
	Has(t, b.Fill(told, "status", "done").Body, "handed in again")
	Has(t, b.Submit(in+"/tickets/PAY-1/drop?from=in_review&handoff="+card[1], "status", "done").Body, "handed in again")
	dialog = b.Open(in + "/tickets/PAY-1/move")
	Has(t, b.Fill(dialog, "status", "done").Body, "PAY-1 moved to Done")
	Has(t, b.Fill(dialog, "status", "done").Body, "PAY-1 was already in Done")
}

func TestACriterionIsTickedOnlyForAKnownPass(t *testing.T) {
	_, lead, b, in := newBoard(t)
	session := lead.OK("POST /api/mesh/begin",
		J{"ticketId": "PAY-1", "files": []string{"a"}, "acknowledgeCriteria": true}).Get("data.sessionId").Str
	for _, step := range [][3]string{
		{"PROGRESS", "Wrote a test", "A ledger entry"},
		{"TESTED", "FAIL: 3 of 5 failed, exit 1", "A ledger entry: failed"},
		{"TESTED", "Ran it", "A ledger entry: result not stated"},
		{"TESTED", "5 passed", "A ledger entry: passed"},
	} {
		lead.OK("POST /api/mesh/ledger", J{"type": step[0], "content": step[1], "sessionId": session})
		page := b.Open(in + "/tickets/PAY-1").Body
		Has(t, page, step[2])
		OldEqual(t, strings.Contains(page, "text-ok"), step[1] == "5 passed")
	}
	Has(t, b.Open(in+"/ledger").Body, "Test failed", "Test passed", "Tested, result not stated")
}

func TestEachOfATicketsErrorsStandsBesideItsField(t *testing.T) {
	_, _, b, in := newBoard(t)
	page := b.Fill(b.Open(in+"/tickets/PAY-1/edit"), "title", " ", "doneDefinition", "short", "points", "101").Body
	Has(t, page, `id="field-title-error"`, `id="field-doneDefinition-error"`, `id="field-points-error"`)
	OldEqual(t, strings.Count(page, "The title is required."), 1)
}

func TestAProjectsFormsAreOfferedOnlyToThoseWhoMaySendThem(t *testing.T) {
	w, lead, b, in := newBoard(t)
	sprint := "/sprints/" + lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	agent := "/agents/" + lead.Pair("builder", "generator").ID
	colleague := lead.Admit(w.Account("globex"), "member")
	theirs := w.SignIn(colleague)
	typed := theirs.Open(in + "/tickets/new")
	lead.OK("PATCH /api/mesh/member", J{"id": colleague.ID, "role": "viewer"})
	for _, path := range []string{
		"/tickets/new", "/tickets/PAY-1/edit", "/tickets/PAY-1/move", "/tickets/PAY-1/send-back", "/sprints/new", sprint + "/edit",
		sprint + "/close", "/agents/pair", agent + "/note", agent + "/suspend", agent + "/end",
	} {
		page := theirs.Open(in + path)
		OldEqual(t, []any{path, page.Status}, []any{path, http.StatusForbidden})
		Has(t, page.Body, "you are a viewer")
	}
	Has(t, theirs.Fill(typed, "title", "Typed with care").Body, "You are a viewer", "Typed with care")
	Has(t, b.Open(in+sprint+"/close").Body, "Only the active sprint")
	Has(t, b.Open(in+"/tickets/PAY-1/send-back").Body, "is not waiting for review")
}

func TestAFilterThatFindsNothingKeepsItsPage(t *testing.T) {
	_, _, b, in := newBoard(t)
	for path, says := range map[string]string{
		"/ledger?ticket=PAY-9": "has no ticket", "/ledger?type=x": "must be one of",
		"/board?sprint=x": "has no sprint", "/board?status=x": "must be one of",
	} {
		page := b.Open(in + path)
		OldEqual(t, page.Status, http.StatusOK)
		Has(t, page.Body, says, `aria-label="Filters"`)
	}
}

func TestTheBoardKeepsItsColumnsSpellingAndFollowsNewSprints(t *testing.T) {
	_, lead, b, in := newBoard(t)
	b.Fill(b.Open(in+"/settings"), "columns", "QA,  UX review, iOS, écrit")
	lead.OK("PATCH /api/mesh/project/settings", J{"columns": lead.OK("GET /api/mesh/project/settings", nil).Get("data.columns").Value()})
	Has(t, b.Open(in+"/settings").Body, "QA, UX review, iOS, écrit")
	Has(t, b.Open(in+"/board").Body, ">QA ", ">UX review ", ">iOS ", ">Écrit ")
	b.Submit(in+"/tickets/PAY-1/drop", "status", "in_progress")
	Has(t, b.Submit(in+"/tickets/PAY-1/drop", "status", "ux_review").Body, "PAY-1 moved to UX review")
	Has(t, b.Open("/me/search?q=retry").Body, "UX review")

	stream := b.Watch(in + "/board")
	lead.OK("POST /api/mesh/sprint", J{"name": "Launch week"})
	stream.Await(">Launch week</option>")
}

func TestASprintIsPlannedFromEveryOpenTicketAndClosesAsARecord(t *testing.T) {
	_, lead, b, in := newBoard(t)
	day := func(ago int) string { return time.Now().UTC().AddDate(0, 0, -ago).Format(time.DateOnly) }
	sprint := in + "/sprints/" + lead.OK("POST /api/mesh/sprint", J{"startDate": day(5), "endDate": day(2)}).Get("data.id").Str
	next := lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	b.Submit(in+"/tickets/PAY-1/drop", "status", "in_progress")
	Has(t, b.Open(sprint).Body, "assign?ticket=PAY-1")
	Has(t, b.Submit(sprint+"/assign?ticket=PAY-1").Body, "PAY-1 is in the sprint")
	Has(t, b.Submit(sprint+"/assign?ticket=PAY-1").Body, "PAY-1 was already in the sprint")
	Has(t, b.Submit(sprint+"/start").Body, "20.7", "10.3")
	Lacks(t, b.Open(in+"/sprints/"+next).Body, "Start sprint")

	form := b.Open(sprint + "/close")
	Has(t, b.Fill(form, "carryTo", next).Body, "Sprint 1 is closed")
	Has(t, b.Fill(form, "carryTo", next).Body, "Sprint 1 was already closed")
	Has(t, b.Submit(sprint+"/assign?out=1&ticket=PAY-1").Body, "had already left", "Carried over to Sprint 2", "Add retry")
}

func TestAFormSentAgainMuchLaterIsDoneOnce(t *testing.T) {
	w, _, b, in := newBoard(t)
	form := b.Open(in + "/tickets/PAY-1")
	b.Fill(form, "text", "One remark")
	w.SQL(`UPDATE projects.replays SET expires_at = expires_at - interval '1 hour'`)
	b.Fill(form, "text", "One remark")
	b.Fill(form, "text", "Another")
	OldEqual(t, w.Count(`SELECT count(*) FROM projects.comments`), 2)
}
