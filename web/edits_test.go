package web_test

import (
	"net/http"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAStaleSprintFormKeepsAColleaguesEdit(t *testing.T) {
	fix := newFixture(t)
	lead, browser := fix.lead(), fix.SignIn(fix.owner)
	lead.OK("PATCH /api/mesh/sprint", J{"id": fix.ids["sprint"], "goal": "Start it", "startDate": "2030-01-07"})
	stale := browser.Open(fix.path("/projects/{project}/sprints/{sprint}/edit"))
	lead.OK("PATCH /api/mesh/sprint", J{"id": fix.ids["sprint"], "goal": "Ship it", "capacityPoints": 30})
	refused := browser.Fill(stale, "name", "Launch", "endDate", "2030-01-01")
	Has(t, refused.Body, `id="field-endDate-error"`)
	browser.Fill(refused, "endDate", "2030-01-21")
	sprint := lead.OK("GET /api/mesh/sprint", nil).Get("data.sprints.0.[name,goal,startDate,endDate,capacityPoints]").Raw
	Equal(t, sprint, `["Launch","Ship it","2030-01-07","2030-01-21",30]`)
}

func TestTheSecondToEditAFieldIsToldAndLosesNothing(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	fix.ids["plan"] = fix.owner.OK("create", J{"name": "plan"}).Get("channel.id").Str
	// Fill leaves out a form's selects.
	save := func(page harness.Answer, pairs ...string) harness.Answer {
		return browser.Fill(page, append(pairs, "criterion-0-evidence", "ledger")...)
	}
	for form, field := range map[string]string{
		"/projects/{project}/tickets/{ticket}/edit": "description",
		"/projects/{project}/sprints/{sprint}/edit": "goal",
		"/projects/{project}/settings":              "repository",
		"/me/agents/{agent}/edit":                   "title",
		"/me/channels/{plan}/edit":                  "description",
	} {
		t.Run(form, func(t *testing.T) {
			browser := browser.For(t)
			path := fix.path(form)
			opened := browser.Open(path)
			save(opened, field, "first-words")
			Equal(t, save(opened, field, "first-words").Status, http.StatusOK)
			conflict := save(opened, field, "second-words")
			Equal(t, conflict.Status, http.StatusConflict)
			Has(t, conflict.Body, `id="field-`+field+`-error"`, "first-words", "second-words")
			Lacks(t, browser.Open(path).Body, "second-words")

			save(browser.Open(path), field, "third-words")
			conflict = save(conflict)
			Has(t, conflict.Body, "third-words", "second-words")
			Equal(t, save(conflict).Status, http.StatusOK)
			Has(t, browser.Open(path).Body, "second-words")
		})
	}
}

func TestContestedCriteriaAndChoicesAreShownInWords(t *testing.T) {
	fix := newFixture(t)
	browser, path := fix.SignIn(fix.owner), fix.path("/projects/{project}/tickets/{ticket}/edit")
	opened := browser.Open(path)
	browser.Fill(opened, "criterion-0-title", "Theirs holds", "criterion-0-evidence", "pr", "priority", "critical")
	conflict := browser.Fill(opened, "criterion-0-title", "Mine holds", "criterion-0-evidence", "log", "priority", "low")
	Has(t, conflict.Body, "1. Theirs holds (a pull request)", `value="Mine holds"`, ">Critical</p>", "Not saved")
	Has(t, browser.Fill(conflict, "criterion-0-evidence", "log").Body, "Saved SEC-1", "Mine holds")
}

func TestOneBrowsersDraftOfABriefNeverReplacesAnothersUnseen(t *testing.T) {
	fix := newFixture(t)
	laptop, phone, path := fix.SignIn(fix.owner), fix.Browser(), fix.path("/projects/{project}/brief")
	phone.Fill(phone.Open("/me"), "login", "acme", "password", Password)
	opened := phone.Open(path)
	laptop.Submit(path+"/draft", "goals", "from the laptop", "base.goals", "1", "held.goals", "")
	Equal(t, phone.Submit(path+"/draft", "goals", "from the phone", "base.goals", "1", "held.goals", "").Status, http.StatusConflict)
	phone.Submit(path+"/draft", "goals", "", "was.goals", api.Fingerprint(""), "held.goals", "1")
	phone.Fill(opened, "stack", "Go")
	Has(t, laptop.Open(path).Body, "from the laptop")

	conflict := phone.Fill(opened, "goals", "from the phone")
	Has(t, conflict.Body, "Your draft in another tab or browser", "from the laptop", "from the phone</textarea>")
	Equal(t, fix.brief(), `[2,"","Go"]`)
	phone.Fill(conflict, "goals", "from both")
	Equal(t, fix.brief(), `[3,"from both","Go"]`)
}
