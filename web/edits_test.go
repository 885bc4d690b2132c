package web_test

import (
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAStaleSprintFormKeepsAColleaguesEdit(t *testing.T) {
	e := newEstate(t)
	lead, b := e.owner.In(e.ids["project"]), e.SignIn(e.owner)
	lead.OK("PATCH /api/mesh/sprint", J{"id": e.ids["sprint"], "goal": "Start it", "startDate": "2030-01-07"})
	stale := b.Open(e.path("/projects/{project}/sprints/{sprint}/edit"))
	lead.OK("PATCH /api/mesh/sprint", J{"id": e.ids["sprint"], "goal": "Ship it", "capacityPoints": 30})
	refused := b.Fill(stale, "name", "Launch", "endDate", "2030-01-01")
	Has(t, refused.Body, `id="field-endDate-error"`)
	b.Fill(refused, "endDate", "2030-01-21")
	OldEqual(t, lead.OK("GET /api/mesh/sprint", nil).Get("data.sprints.0.[name,goal,startDate,endDate,capacityPoints]").Raw, `["Launch","Ship it","2030-01-07","2030-01-21",30]`)
}

func TestTheSecondToEditAFieldIsToldAndLosesNothing(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	e.ids["plan"] = e.owner.OK("create", J{"name": "plan"}).Get("channel.id").Str
	// Fill leaves out a form's selects.
	save := func(page harness.Answer, pairs ...string) harness.Answer {
		return b.Fill(page, append(pairs, "criterion-0-evidence", "ledger")...)
	}
	for form, field := range map[string]string{
		"/projects/{project}/tickets/{ticket}/edit": "description", "/projects/{project}/sprints/{sprint}/edit": "goal",
		"/projects/{project}/settings": "repository", "/me/agents/{agent}/edit": "title", "/me/channels/{plan}/edit": "description",
	} {
		path := e.path(form)
		opened := b.Open(path)
		save(opened, field, "first-words")
		OldEqual(t, save(opened, field, "first-words").Status, 200)
		told := save(opened, field, "second-words")
		OldEqual(t, told.Status, 409)
		Has(t, told.Body, `id="field-`+field+`-error"`, "first-words", "second-words")
		Lacks(t, b.Open(path).Body, "second-words")

		save(b.Open(path), field, "third-words")
		told = save(told)
		Has(t, told.Body, "third-words", "second-words")
		OldEqual(t, save(told).Status, 200)
		Has(t, b.Open(path).Body, "second-words")
	}
}

func TestContestedCriteriaAndChoicesAreShownInWords(t *testing.T) {
	e := newEstate(t)
	b, path := e.SignIn(e.owner), e.path("/projects/{project}/tickets/{ticket}/edit")
	opened := b.Open(path)
	b.Fill(opened, "criterion-0-title", "Theirs holds", "criterion-0-evidence", "pr", "priority", "critical")
	told := b.Fill(opened, "criterion-0-title", "Mine holds", "criterion-0-evidence", "log", "priority", "low")
	Has(t, told.Body, "1. Theirs holds (a pull request)", `value="Mine holds"`, ">Critical</p>", "Not saved")
	Has(t, b.Fill(told, "criterion-0-evidence", "log").Body, "Saved SEC-1", "Mine holds")
}

func TestOneBrowsersDraftOfABriefNeverReplacesAnothersUnseen(t *testing.T) {
	e := newEstate(t)
	laptop, phone, path := e.SignIn(e.owner), e.Browser(), e.path("/projects/{project}/brief")
	phone.Fill(phone.Open("/me"), "login", "acme", "password", Password)
	opened := phone.Open(path)
	laptop.Submit(path+"/draft", "goals", "from the laptop", "base.goals", "1", "held.goals", "")
	OldEqual(t, phone.Submit(path+"/draft", "goals", "from the phone", "base.goals", "1", "held.goals", "").Status, 409)
	phone.Submit(path+"/draft", "goals", "", "was.goals", api.Fingerprint(""), "held.goals", "1")
	phone.Fill(opened, "stack", "Go")
	Has(t, laptop.Open(path).Body, "from the laptop")

	told := phone.Fill(opened, "goals", "from the phone")
	Has(t, told.Body, "Your draft in another tab or browser", "from the laptop", "from the phone</textarea>")
	OldEqual(t, e.brief(), `[2,"","Go"]`)
	phone.Fill(told, "goals", "from both")
	OldEqual(t, e.brief(), `[3,"from both","Go"]`)
}
