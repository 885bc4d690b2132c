package projects_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestOneOfTwentySimultaneousSettingsSavesWins(t *testing.T) {
	_, lead := newProject(t)
	versions := lead.OK(settings, J{}).Get("data.versions").Value()
	var saves []<-chan Reply
	for i := range 20 {
		saves = append(saves, Later(func() Reply {
			return lead.Do(settings, J{"name": fmt.Sprint("Name ", i), "expectedVersions": versions})
		}))
	}
	statuses := map[int]int{}
	for _, save := range saves {
		statuses[Receive(t, save).Status]++
	}
	Equal(t, statuses, map[int]int{http.StatusOK: 1, http.StatusConflict: 19})

	other := J{"claimTimeoutMinutes": 5, "expectedVersions": versions}
	Equal(t, lead.OK(settings, other).Get("data.unchanged").Bool(), false)
	Equal(t, lead.OK(settings, other).Get("data.unchanged").Bool(), true)
	Equal(t, lead.OK("GET /api/mesh/audit?query=settings", nil).Get("data.total").Int(), 2)
}

func TestAClaimsTimeoutIsBounded(t *testing.T) {
	_, lead := newProject(t)
	for _, minutes := range []any{nil, 0, -1, 24*60 + 1, 1 << 40, 1e30} {
		t.Run(fmt.Sprint(minutes), func(t *testing.T) {
			lead := lead.For(t)
			lead.Refused("VALIDATION_ERROR", settings, J{"claimTimeoutMinutes": minutes})
		})
	}
	lead.OK(settings, J{"claimTimeoutMinutes": 24 * 60})
}

func TestTheBurndownTakesAZoneAsItIsTyped(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 1)
	sprint := lead.OK("POST /api/mesh/sprint", J{}).Get("data.id").Str
	lead.OK("POST /api/mesh/sprint/start", J{"id": sprint})
	lead.OK("GET /api/mesh/sprint/burndown?zone=europe/berlin&id="+sprint, nil)
	lead.Refused("VALIDATION_ERROR", "GET /api/mesh/sprint/burndown?zone=Local&id="+sprint, nil)
}
