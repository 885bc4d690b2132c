package projects_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/services/projects"
)

func TestTheSweepDeletesOnlyWhatHasRunOut(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 2)
	agent.OK(begin, beginRequest("PAY-1", "a"))
	lead.Pair("other", "generator").OK(begin, beginRequest("PAY-2", "b"))
	lead.OK("POST /api/mesh/pair", J{"name": "late"})
	w.SQL(`UPDATE projects.agents SET pair_by = now() WHERE name = 'late'`)
	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '1 day' WHERE name = 'builder'`)

	service := projects.New(t.Context(), projects.Config{Config: rest.Config{DB: w.DB.Projects}})
	Check(t, service.Sweep(t.Context()))
	Equal(t, w.Count(`SELECT count(*) FROM projects.agents`), 2)
	Equal(t, w.Count(`SELECT count(*) FROM projects.claims WHERE file = 'a'`), 0)
	Equal(t, w.Count(`SELECT count(*) FROM projects.claims WHERE file = 'b'`), 1)
}

func TestAnImportAssignsNothingToAnAgentThatHasOnlyAPairingCode(t *testing.T) {
	w, lead := newProject(t)
	lead.OK("POST /api/mesh/pair", J{"name": "late"})
	answer := lead.OK(importFile, "Title,Status,Assignee,Meshdeck ID\nA,done,late,\n")
	w.SQL(`UPDATE projects.agents SET pair_by = now()`)

	service := projects.New(t.Context(), projects.Config{Config: rest.Config{DB: w.DB.Projects}})
	Check(t, service.Sweep(t.Context()))
	Equal(t, w.Count(`SELECT count(*) FROM projects.agents`), 0)
	Has(t, answer.Get("data.notes").Raw, "so it is unassigned")
}

func TestANewHandleReachesAPersonAndTheirAITool(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 1)
	lead.OK(begin, beginRequest("PAY-1", "a"))
	Check(t, pgx.BeginFunc(t.Context(), w.DB.Projects, func(tx pgx.Tx) error { return projects.Rename(t.Context(), tx, lead.ID, "apex") }))
	Equal(t, lead.OK("GET /api/mesh/member", nil).Get("data.members.0.name").Str, "apex")
	Equal(t, lead.OK(getTicket+"PAY-1", nil).Get("data.assignee").Str, "apex's AI tool")
}
