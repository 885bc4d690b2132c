package web_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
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
	Equal(t, lead.OK("GET /api/mesh/sprint", nil).Get("data.sprints.0.[name,goal,startDate,endDate,capacityPoints]").Raw, `["Launch","Ship it","2030-01-07","2030-01-21",30]`)
}
