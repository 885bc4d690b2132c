package web_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// addProject gives the estate a project, and names the wildcards of the lead's routes.
func (e estate) addProject() {
	e.ids["project"] = e.owner.OK("POST /api/mesh/project", J{"name": "Secret project"}).Get("data.id").Str
	lead := e.owner.In(e.ids["project"])
	lead.OK("PATCH /api/mesh/brief", J{"scope": "secret scope"})
	e.ids["sprint"] = lead.OK("POST /api/mesh/sprint", nil).Get("data.id").Str
	e.ids["ticket"] = lead.OK("POST /api/mesh/ticket", Ticket(J{"title": "secret scope of a ticket"})).Get("data.key").Str
	worker := lead.Pair("builder", "generator")
	worker.HandIn(e.ids["ticket"])
	e.ids["project agent"], e.ids["person"], e.ids["revision"] = worker.ID, e.owner.ID, "1"
}

func TestAFormOutlivesItsSignIn(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	form := b.Open(e.path("/projects/{project}/brief"))
	e.SQL(`DELETE FROM identity.browsers`)
	held := b.Fill(form, "goals", "typed\r\nwith care")
	Has(t, held.Body, "Your sign-in has ended")
	b.Fill(b.Open("/me"), "login", "acme", "password", Password)
	Has(t, b.Fill(held).Body, "typed\nwith care", "Saved as version 2")
}

func TestASaveSendsOnlyTheChangedFieldsAndItsVersion(t *testing.T) {
	var sent atomic.Value
	e := newEstate(t, intercept("/api/mesh/brief", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method != http.MethodPatch {
			return next.RoundTrip(r)
		}
		body, _ := io.ReadAll(r.Body)
		sent.Store(string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		return next.RoundTrip(r)
	}))
	e.owner.In(e.ids["project"]).OK("PATCH /api/mesh/brief", J{"goals": []string{"one", "two"}, "context": "\nfirst\n\nthird \n"})
	b := e.SignIn(e.owner)
	saved := b.Fill(b.Open(e.path("/projects/{project}/brief")), "scope", "new")
	OldEqual(t, sent.Load(), `{"scope":"new","expectedVersion":2}`)
	Has(t, b.Fill(saved).Body, "nothing was saved")
}

func (e estate) brief() string {
	return e.owner.In(e.ids["project"]).OK("GET /api/mesh/context", nil).Get("data.[briefVersion,brief.goals,brief.stack]").Raw
}

func TestBriefEditsMergeUnlessTheyOverlap(t *testing.T) {
	e := newEstate(t)
	b, path := e.SignIn(e.owner), e.path("/projects/{project}/brief")
	b.Fill(b.Open(path), "goals", "a\r\nb\r\nc")
	form := b.Open(path)
	b.Fill(form, "goals", "A\r\nb\r\nc")
	Has(t, b.Fill(form, "stack", "Go").Body, "merged with the changes in version 3")
	Has(t, b.Fill(form, "stack", "Go").Body, "Already saved")
	b.Fill(form, "goals", "a\r\nB\r\nc")
	OldEqual(t, e.brief(), `[5,"A\nB\nc","Go"]`)

	for choice, want := range map[string]string{"mine": "mine", "theirs": "theirs", "edit": "both"} {
		b.Fill(b.Open(path), "goals", "x\ny\nz")
		form = b.Open(path)
		b.Fill(form, "goals", "theirs\ny\nz")
		conflict := b.Fill(form, "goals", "mine\ny\nZ")
		OldEqual(t, conflict.Status, 409)
		Has(t, conflict.Body, "Keep mine", ">theirs<", "mine</textarea>")
		OldEqual(t, b.Fill(conflict).Status, 409)
		id := regexp.MustCompile(`name="keep\.([^"]*)"`).FindStringSubmatch(conflict.Body)[1]
		b.Fill(conflict, "keep."+id, choice, "edit."+id, "both")
		Has(t, e.brief(), `"`+want+`\ny\nZ"`)
	}
}

func TestADraftFollowsItsAuthorAndOutlivesARefusal(t *testing.T) {
	var fault atomic.Int64
	e := newEstate(t, Quiet, intercept("/api/mesh/brief", func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		res, err := next.RoundTrip(r)
		if r.Method == http.MethodPatch && err == nil && fault.Add(-1) == 0 {
			return nil, errors.Join(res.Body.Close(), io.ErrUnexpectedEOF)
		}
		return res, err
	}))
	lead, path := e.owner.In(e.ids["project"]), e.path("/projects/{project}/brief")
	second := lead.Admit(e.Account("globex"), "lead")
	e.SignIn(e.owner).Submit(path+"/draft", "goals", "**half** a thought", "base.goals", "1")
	b := e.SignIn(e.owner)
	Has(t, b.Open(path+"/preview").Body, "<strong>half</strong>", "Your unsaved draft")
	Lacks(t, e.SignIn(second).Open(path).Body, "a thought")
	OldEqual(t, e.brief(), `[1,"",""]`)

	form := b.Open(path)
	second.OK("PATCH /api/mesh/member", J{"id": lead.ID, "role": "member"})
	Has(t, b.Fill(form).Body, "only a lead edits", "Your draft is kept", "a thought")
	second.OK("PATCH /api/mesh/member", J{"id": lead.ID, "role": "lead"})
	fault.Store(1)
	lost := b.Fill(form)
	Has(t, lost.Body, "Your draft is kept", "may or may not")
	b.Fill(lost)
	OldEqual(t, e.brief(), `[2,"**half** a thought",""]`)

	Has(t, b.Open(path+"/history").Body, "<ins>**half** a thought</ins>")
	Has(t, b.Open(path+"/download").Body, "## Goals\n\n**half** a thought\n")
	b.Fill(b.Open(path + "/history/1/restore"))
	OldEqual(t, e.brief(), `[3,"",""]`)
	Lacks(t, b.Open(path).Body, "a thought")
}

func TestALeadRunsAProjectWithScriptsOff(t *testing.T) {
	e := newEstate(t)
	b, in := e.SignIn(e.owner), e.path("/projects/{project}")
	Has(t, b.Open("/me").Body, "1 ticket to review in Secret project")
	Has(t, b.Open("/me/search?q=of+a+ticket").Body, "/tickets/SEC-1")
	Has(t, b.Submit(in+"/tickets/SEC-1/drop", "status", "backlog").Body, "It can move to: in progress, done, cancelled")
	Has(t, b.Fill(b.Open(in+"/tickets/SEC-1/send-back"), "note", "Add jitter").Body, "Add jitter", "In progress")
	Has(t, b.Open(in+"/agents").Body, "Add jitter", "not read yet")

	refused := b.Fill(b.Open(in+"/tickets/new"), "title", "Second", "type", "bug", "riskClass", "local", "description", "d", "expectedFiles", "a\r\nb",
		"criterion-0-title", "Holds", "criterion-0-evidence", "pr", "doneDefinition", "short", "verificationCommand", "go test ./...")
	Has(t, refused.Body, `id="field-doneDefinition-error"`, `value="Holds"`)
	Has(t, b.Fill(refused, "type", "bug", "riskClass", "local", "criterion-0-evidence", "pr", "doneDefinition", "Long enough to be a sentence.").Body, "Created SEC-2")
	Has(t, b.Fill(b.Open(in+"/tickets/SEC-2/edit"), "title", "Renamed", "criterion-0-evidence", "pr").Body, "Renamed", "A pull request: none yet")
	Has(t, b.Submit(e.path(in+"/sprints/{sprint}/assign?ticket=SEC-2")).Body, "Take out")
	started := b.Submit(e.path(in + "/sprints/{sprint}/start")).Body
	Has(t, started, "Tickets left")
	Lacks(t, started, "Even pace")
	b.Fill(b.Open(in+"/settings"), "columns", "On staging")
	Has(t, b.Open(in+"/board?q=renamed").Body, "On staging", "card-SEC-2")
	Has(t, b.Open(in+"/board?q=r").Body, "at least 2 characters")

	link := regexp.MustCompile(`/projects/join\?code=\w+`).FindString(b.Fill(b.Open(in+"/invite"), "role", "viewer").Body)
	guest := e.SignIn(e.Account("globex"))
	Has(t, guest.Fill(guest.Open(link)).Body, "You are now a viewer of Secret project")
	Lacks(t, guest.Open(in+"/board").Body, "New ticket", `draggable="true"`)
	Has(t, guest.Open(link).Body, "has been used")
}
