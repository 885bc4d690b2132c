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
	create  = "POST /api/mesh/project"
	context = "GET /api/mesh/context"
	patch   = "PATCH /api/mesh/brief"
)

func newProject(t *testing.T) (*World, Caller) {
	w := Start(t)
	acme := w.Account("acme")
	return w, acme.In(acme.OK(create, J{"name": "Payments"}).Get("data.id").Str)
}

func TestCreatingAProject(t *testing.T) {
	w, acme := newProject(t)
	got := acme.OK(context, nil).Get("data")
	OldEqual(t, got.Get("[project.key,project.reviewMode,project.role,briefVersion,briefUpdatedAt]").Raw, `["PAY","medium","lead",0,null]`)
	OldEqual(t, got.Get("brief").Exists(), false)

	OldEqual(t, acme.OK(create, J{"name": " Shop ", "key": " app2 ", "reviewMode": "Strict"}).Get("data.[name,key,reviewMode]").Raw, `["Shop","APP2","strict"]`)
	acme.Refused("CONFLICT", create, J{"name": "Payroll", "key": "pay"})
	for _, bad := range []J{{"name": " "}, {"name": "x", "key": "1A"}, {"name": "xy", "reviewMode": "lax"}} {
		acme.Refused("VALIDATION_ERROR", create, bad)
	}
	OldEqual(t, acme.OK("GET /api/mesh/project", nil).Get("data.projects.#.name").Raw, `["Payments","Shop"]`)
	w.Account("globex").OK(create, J{"name": "Payments"})
	for _, made := range [][2]string{{"Payroll", "PAY2"}, {"支払い", "PRJ"}, {"Оплата", "PRJ2"}, {"Élan", "ELA"}} {
		OldEqual(t, acme.OK(create, J{"name": made[0]}).Get("data.key"), made[1])
	}
}

func TestOnlyItsPeopleSeeAProject(t *testing.T) {
	w, acme := newProject(t)
	stranger := w.Account("globex")
	stranger.Refused("VALIDATION_ERROR", context, nil)
	stranger.In("not-an-id").Refused("NOT_FOUND", context, nil)
	stranger.Header = acme.Header
	stranger.Refused("NOT_FOUND", context, nil)
	stranger.Refused("NOT_FOUND", patch, J{"scope": "mine now"})
	acme.With(acme.Agent("bot").Token).Refused("UNAUTHORIZED", context, nil)
}

func TestEachPatchIsAVersionOfTheFieldsSent(t *testing.T) {
	_, acme := newProject(t)
	events := acme.Events("/api/mesh/events")
	OldEqual(t, acme.OK(patch, J{"scope": "a\r\nb", "goals": []string{"one", "two"}, "expectedVersion": 0}).Get("data").Raw,
		`{"version":1,"patchedFields":["scope","goals"]}`)
	events.Await(`"kind":"project"`)
	acme.OK(patch, J{"stack": "Go"})
	OldEqual(t, acme.OK(context, nil).Get("data.[brief.scope,brief.goals,brief.stack,briefVersion,briefUpdatedBy]").Raw, `["a\nb","one\ntwo","Go",2,"acme"]`)

	acme.Refused("VALIDATION_ERROR", patch, J{"expectedVersion": 2})
	acme.OK(patch, J{"context": strings.Repeat("<", 128<<10)})
	Has(t, acme.Refused("VALIDATION_ERROR", patch, J{"context": strings.Repeat("x", 128<<10+1)}), "128 KiB")
}

func TestOfManySavesOfOneVersionOneWins(t *testing.T) {
	_, acme := newProject(t)
	var saves []<-chan Reply
	for range 20 {
		saves = append(saves, Later(func() Reply { return acme.Do(patch, J{"goals": "mine", "expectedVersion": 0}) }))
	}
	won := 0
	for _, save := range saves {
		if reply := Receive(t, save); reply.Status == 200 {
			won++
		} else {
			OldEqual(t, reply.Get("error.[code,details.currentVersion,details.current.goals]").Raw, `["VERSION_CONFLICT",1,"mine"]`)
		}
	}
	OldEqual(t, won, 1)
}

func TestAClientReadsAFieldAsTextOrAsAList(t *testing.T) {
	var got projects.Context
	Check(t, json.Unmarshal([]byte(`{"brief": {"scope": "s", "goals": ["a", "b"], "stack": null}, "unknown": 1}`), &got))
	OldEqual(t, got.Brief, projects.Brief{Scope: "s", Goals: "a\nb"})
}
