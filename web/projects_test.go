package web_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

// addProject gives the estate a project, and names the wildcards of the lead's routes.
func (e estate) addProject() {
	e.ids["project"] = e.owner.OK("POST /api/mesh/project", J{"name": "Secret project"}).Get("data.id").Str
	e.owner.In(e.ids["project"]).OK("PATCH /api/mesh/brief", J{"scope": "secret scope"})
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
		body, _ := io.ReadAll(r.Body)
		sent.Store(string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		return next.RoundTrip(r)
	}))
	e.owner.In(e.ids["project"]).OK("PATCH /api/mesh/brief", J{"goals": []string{"one", "two"}, "context": "\nfirst\n\nthird \n"})
	b := e.SignIn(e.owner)
	saved := b.Fill(b.Open(e.path("/projects/{project}/brief")), "scope", "new")
	Equal(t, sent.Load(), `{"scope":"new","expectedVersion":2}`)
	Has(t, b.Fill(saved).Body, "nothing was saved")
}

func TestBriefEditsToDifferentFieldsBothStandAndToOneFieldConflict(t *testing.T) {
	e := newEstate(t)
	b, lead := e.SignIn(e.owner), e.owner.In(e.ids["project"])
	brief := func() string {
		return lead.OK("GET /api/mesh/context", nil).Get("data.[briefVersion,brief.goals,brief.stack]").Raw
	}
	form := b.Open(e.path("/projects/{project}/brief"))
	b.Fill(form, "goals", "theirs")
	b.Fill(form, "stack", "Go")
	Equal(t, brief(), `[3,"theirs","Go"]`)
	Has(t, b.Fill(form, "stack", "Go").Body, "Already saved")

	conflict := b.Fill(form, "goals", "mine")
	Equal(t, conflict.Status, 409)
	Has(t, conflict.Body, "mine</textarea>", "Goals in version 3", ">theirs<", "Go</textarea>")
	Equal(t, brief(), `[3,"theirs","Go"]`)

	// Another kind of refusal must not count as having seen the other version.
	tooLong := b.Fill(form, "goals", "mine", "context", strings.Repeat("x", 128<<10+1))
	Has(t, tooLong.Body, `id="field-context-error"`)
	Equal(t, b.Fill(tooLong, "context", "").Status, 409)

	b.Fill(conflict, "goals", "theirs and mine")
	Equal(t, brief(), `[4,"theirs and mine","Go"]`)
}
