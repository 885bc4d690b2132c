package web_test

import (
	"fmt"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAListWhoseLastPageHasGoneShowsTheRowsThatRemain(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	var last []Caller
	for i := range 52 {
		last = append(last, fix.owner.Agent(fmt.Sprintf("z%02d", i)))
	}
	second := Href(browser.Open("/me/keys"), "Next")
	Has(t, browser.Open(second).Body, "51–53 of 53")
	fix.owner.OK("end", J{"participant": last[0].ID})
	Has(t, browser.Open(second).Body, "50–52 of 52")
	for _, agent := range last[49:] {
		fix.owner.OK("end", J{"participant": agent.ID})
	}
	page := browser.Open(second).Body
	Has(t, page, "acme/z48")
	Lacks(t, page, "No keys here")
}

func TestAnOpenPageIsClearedWhenItsObjectGoes(t *testing.T) {
	fix := newFixture(t)
	lead := fix.lead()
	colleague := lead.Admit(fix.Account("initech"), "lead")
	browser, brief := fix.SignIn(colleague), fix.path("/projects/{project}/brief")
	browser.Submit(brief+"/draft", "scope", "my own draft", "base.scope", "1")
	stream := browser.Watch(brief)
	Lacks(t, stream.Text(), "selector #content")

	lead.OK("PATCH /api/mesh/member", J{"id": colleague.ID, "role": "viewer"})
	stream.Await("which only a lead can save")
	Has(t, stream.Text(), "selector #content", "only a lead edits its brief")
	Has(t, browser.Open(brief).Body, lead.OK("GET /api/mesh/context", nil).Get("data.brief.scope").Str+"</p>")

	lead.OK("POST /api/mesh/member/remove", J{"id": colleague.ID})
	stream.Await("your account no longer has access to it")
}

func TestARefusalOnAPageHasNoBackticks(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	refused := browser.Fill(browser.Open(fix.path("/projects/{project}/sprints/new")), "capacityPoints", "99999999")
	Has(t, refused.Body, `id="field-capacityPoints-error"`)
	Lacks(t, refused.Body, "`")
}
