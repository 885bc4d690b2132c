package projects_test

import (
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	"github.com/meshdeck/meshdeck/api/projects"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestMain(m *testing.M) { Main(m) }

const (
	createProject = "POST /api/mesh/project"
	getContext    = "GET /api/mesh/context"
	patchBrief    = "PATCH /api/mesh/brief"
)

func newProject(t *testing.T) (*World, Caller) {
	w := Start(t)
	acme := w.Account("acme")
	return w, acme.In(acme.OK(createProject, J{"name": "Payments"}).Get("data.id").Str)
}

func TestCreatingAProject(t *testing.T) {
	w, acme := newProject(t)
	got := acme.OK(getContext, nil).Get("data")
	Equal(t, got.Get("project.key").Str, "PAY")
	Equal(t, got.Get("project.reviewMode").Str, "medium")
	Equal(t, got.Get("project.role").Str, "lead")
	Equal(t, got.Get("briefVersion").Raw, "0")
	Equal(t, got.Get("briefUpdatedAt").Raw, "null")
	Equal(t, got.Get("brief").Exists(), false)

	shop := acme.OK(createProject, J{"name": " Shop ", "key": " app2 ", "reviewMode": "Strict"}).Get("data")
	Equal(t, shop.Get("name").Str, "Shop")
	Equal(t, shop.Get("key").Str, "APP2")
	Equal(t, shop.Get("reviewMode").Str, "strict")
	acme.Refused("CONFLICT", createProject, J{"name": "Payroll", "key": "pay"})
	for name, bad := range map[string]J{
		"no name": {"name": " "}, "key": {"name": "x", "key": "1A"}, "review mode": {"name": "xy", "reviewMode": "lax"},
	} {
		t.Run(name, func(t *testing.T) {
			acme := acme.For(t)
			acme.Refused("VALIDATION_ERROR", createProject, bad)
		})
	}
	Equal(t, stringsOf(acme.OK("GET /api/mesh/project", nil).Get("data.projects.#.name")), []string{"Payments", "Shop"})
	w.Account("globex").OK(createProject, J{"name": "Payments"})
	for _, project := range []struct{ name, key string }{
		{"Payroll", "PAY2"}, {"支払い", "PRJ"}, {"Оплата", "PRJ2"}, {"Élan", "ELA"},
	} {
		t.Run(project.name, func(t *testing.T) {
			acme := acme.For(t)
			Equal(t, acme.OK(createProject, J{"name": project.name}).Get("data.key").Str, project.key)
		})
	}
}

func TestOnlyItsPeopleSeeAProject(t *testing.T) {
	w, acme := newProject(t)
	stranger := w.Account("globex")
	stranger.Refused("VALIDATION_ERROR", getContext, nil)
	stranger.In("not-an-id").Refused("NOT_FOUND", getContext, nil)
	stranger.Header = acme.Header
	stranger.Refused("NOT_FOUND", getContext, nil)
	stranger.Refused("NOT_FOUND", patchBrief, J{"scope": "mine now"})
	acme.With(acme.Agent("bot").Token).Refused("UNAUTHORIZED", getContext, nil)
}

func TestEachPatchIsAVersionOfTheFieldsSent(t *testing.T) {
	_, acme := newProject(t)
	events := acme.Events("/api/mesh/events")
	Equal(t, acme.OK(patchBrief, J{"scope": "a\r\nb", "goals": []string{"one", "two"}, "expectedVersion": 0}).Get("data").Raw,
		`{"version":1,"patchedFields":["scope","goals"]}`)
	events.Await(`"kind":"project"`)
	acme.OK(patchBrief, J{"stack": "Go"})
	current := acme.OK(getContext, nil).Get("data")
	Equal(t, current.Get("brief.scope").Str, "a\nb")
	Equal(t, current.Get("brief.goals").Str, "one\ntwo")
	Equal(t, current.Get("brief.stack").Str, "Go")
	Equal(t, current.Get("briefVersion").Int(), 2)
	Equal(t, current.Get("briefUpdatedBy").Str, "acme")

	acme.Refused("VALIDATION_ERROR", patchBrief, J{"expectedVersion": 2})
	acme.OK(patchBrief, J{"context": strings.Repeat("<", 128<<10)})
	Has(t, acme.Refused("VALIDATION_ERROR", patchBrief, J{"context": strings.Repeat("x", 128<<10+1)}), "128 KiB")
}

func TestOfManySavesOfOneVersionOneWins(t *testing.T) {
	_, acme := newProject(t)
	var saves []<-chan Reply
	for range 20 {
		saves = append(saves, Later(func() Reply { return acme.Do(patchBrief, J{"goals": "mine", "expectedVersion": 0}) }))
	}
	won := 0
	for _, save := range saves {
		if reply := Receive(t, save); reply.Status == 200 {
			won++
		} else {
			conflict := reply.Get("error")
			Equal(t, conflict.Get("code").Str, "VERSION_CONFLICT")
			Equal(t, conflict.Get("details.currentVersion").Int(), 1)
			Equal(t, conflict.Get("details.current.goals").Str, "mine")
		}
	}
	Equal(t, won, 1)
}

func TestAClientReadsAFieldAsTextOrAsAList(t *testing.T) {
	var got projects.Context
	Check(t, json.Unmarshal([]byte(`{"brief": {"scope": "s", "goals": ["a", "b"], "stack": null}, "unknown": 1}`), &got))
	Equal(t, got.Brief, projects.Brief{Scope: "s", Goals: "a\nb"})
}
