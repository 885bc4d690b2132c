package projects_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestRolesBoundPeopleAndTheirAgents(t *testing.T) {
	w, lead, agent := working(t, 1)
	viewer, second := lead.Admit(w.Account("globex"), "viewer"), lead.Admit(w.Account("initech"), "lead")
	anyRole := []string{"POST /project", "POST /invitation/read", "POST /invitation/accept", "POST /pair/connect", "POST /agent/suspend", "POST /agent/end"}
	for _, spec := range w.Calls {
		call := spec.Method + " " + strings.ReplaceAll(spec.Path, "{ticketId}", "PAY-1")
		if spec.Dialect.Service != "projects" {
			continue
		}
		if spec.Ours {
			agent.Refused("FORBIDDEN", call, nil)
		}
		if spec.HasBody() && !slices.Contains(anyRole, spec.Name) {
			viewer.Refused("FORBIDDEN", call, nil)
		}
	}
	viewer.Refused("FORBIDDEN", "POST /api/mesh/agent/end", J{"id": agent.ID})
	sub := lead.Pair("helper", "sub-agent")
	OldEqual(t, sub.Do("POST /api/mesh/sprint", nil).Get("error.[message,details.recovery.action]").Raw, `["API key lacks required scope: write:sprint","REPAIR_OR_REFRESH"]`)
	Has(t, sub.Refused("FORBIDDEN", begin, start("PAY-1", "a")), "Delegate")
	agent.In(lead.OK(create, J{"name": "Shop"}).Get("data.id").Str).Refused("FORBIDDEN", context, nil)

	pending := lead.OK("POST /api/mesh/invitation", J{"role": "lead"}).Get("data.code").Str
	second.OK("PATCH /api/mesh/member", J{"id": lead.ID, "role": "viewer"})
	lead.Refused("NOT_FOUND", "POST /api/mesh/invitation/accept", J{"code": pending})
	agent.Refused("FORBIDDEN", file, Ticket())
	second.Refused("CONFLICT", "POST /api/mesh/member/remove", J{"id": second.ID})
	second.OK("POST /api/mesh/member/remove", J{"id": lead.ID})
	agent.Refused("UNAUTHORIZED", context, nil)
	lead.Refused("NOT_FOUND", context, nil)
}

func TestACodeWorksOnceAndAKeyUntilItEnds(t *testing.T) {
	w, lead, agent := working(t, 1)
	const pair, connect = "POST /api/mesh/pair", "POST /api/mesh/pair/connect"
	lead.Refused("CONFLICT", pair, J{"name": "Builder"})
	late := lead.OK(pair, J{"name": "late"}).Get("data.code").Str
	w.SQL(`UPDATE projects.agents SET pair_by = now() WHERE name = 'late'`)
	code := lead.OK(pair, J{"name": "prompt"}).Get("data.code").Str
	lead.With("").OK(connect, J{"code": " " + code + "\n"})
	for _, dead := range []string{code, late, agent.Token} {
		lead.With("").Refused("UNAUTHORIZED", connect, J{"code": dead})
	}
	Lacks(t, w.Dump(), agent.Token, code)
	w.Suspend(lead, true)
	agent.Refused("UNAUTHORIZED", context, nil)
	w.Suspend(lead, false)
	agent.OK(begin, start("PAY-1", "a"))
	lead.OK("POST /api/mesh/agent/end", J{"id": agent.ID})
	agent.Refused("UNAUTHORIZED", context, nil)
	lead.Pair("builder", "generator").OK(begin, start("PAY-1", "a"))

	invitation := J{"code": lead.OK("POST /api/mesh/invitation", nil).Get("data.code").Str}
	lead.OK("POST /api/mesh/invitation/accept", invitation)
	w.Account("globex").OK("POST /api/mesh/invitation/accept", invitation)
	w.Account("initech").Refused("NOT_FOUND", "POST /api/mesh/invitation/accept", invitation)
}

func TestTheBriefTakesTwentyWritesAMinute(t *testing.T) {
	w := Start(t, func(c *server.Config) { c.Rates = limit.Defaults })
	lead := w.Account("acme")
	lead = lead.In(lead.OK(create, J{"name": "Payments"}).Get("data.id").Str)
	for range 20 {
		lead.OK(patch, J{"scope": "x"})
	}
	limited := lead.Do(patch, J{"scope": "x"})
	OldEqual(t, []any{limited.Get("error.code"), limited.Header.Get("Retry-After") != ""}, []any{"RATE_LIMITED", true})
	w.SQL(`UPDATE projects.briefs SET saved_at = saved_at - interval '1 minute' WHERE version = 1`)
	lead.OK(patch, J{"scope": "x"})
}

func TestAnAIToolSetsUpANewProjectWithinItsScopes(t *testing.T) {
	w, lead := newProject(t)
	project, browser := lead.Header.Get("X-Mesh-Project"), w.SignIn(lead)
	connect := func(access string) MCP {
		token := w.App("Sample Tool").SignIn(browser, "/api/mcp", "project", project, "access", access).Get("access_token").Str
		return lead.With(token).Connect("/api/mcp", WithSessions)
	}
	reader, tool := connect("read"), connect("write")
	status := tool.OK("mesh_status", nil)
	OldEqual(t, status.Get("[project.name,agent.platform,projectSetup.needed,complianceScore]").Raw, `["Payments","oauth",true,100]`)
	reader.Refused("FORBIDDEN", "mesh_brief_update", J{"scope": "x"})
	OldEqual(t, tool.OK("mesh_brief_update", J{"scope": "x", "expectedVersion": 0}).Raw, `{"version":1,"patchedFields":["scope"]}`)
	Has(t, tool.Refused("FORBIDDEN", "mesh_brief_update", J{"scope": "y"}), "write:brief")
	OldEqual(t, reader.OK("mesh_brief_get", nil).Get("briefUpdatedAt").Time().IsZero(), false)
	OldEqual(t, lead.OK(context, nil).Get("data.briefUnread"), true)

	reader.Refused("FORBIDDEN", "mesh_ticket_create", Ticket())
	sprint := tool.OK("mesh_sprint_create", nil).Get("id").Str
	for range 6 {
		tool.OK("mesh_ticket_batch", J{"tickets": []J{Ticket(), Ticket()}})
	}
	id := tool.OK("mesh_ticket_create", Ticket()).Get("id").Str
	tool.OK("mesh_sprint_assign", J{"ticketId": id, "sprintId": sprint})
	tool.OK("mesh_ticket_update", J{"ticketId": id, "priority": "high"})
	OldEqual(t, reader.OK("mesh_board", nil).Get("[board.columns.backlog.[count,tickets.#,more],board.total,sprints.#]").Raw, `[[12,10,2],13,1]`)
	OldEqual(t, reader.OK("mesh_tickets", J{"q": "pay-13", "sprintId": "unused"}).Get("#.key").Raw, `["PAY-13"]`)
	refused, _ := tool.Call("mesh_ticket_begin", J{"ticketId": id, "files": []string{"a"}})
	OldEqual(t, refused.Get("[status,acceptanceCriteria.#]").Raw, `[422,1]`)
	Has(t, refused.Get("nextStep").Str, "acknowledgeCriteria")
	tool.OK("mesh_ticket_acknowledge", J{"ticketId": id})
	session := tool.OK("mesh_ticket_begin", J{"ticketId": id, "files": []string{"a"}}).Get("sessionId").Str
	tool.OK("mesh_ledger_add", J{"type": "DECISION", "content": "x", "rationale": "y", "sessionId": session})
	tool.Refused(invalid, "mesh_ledger_add", J{"type": "ALERT", "content": "x", "severity": "critical", "sessionId": session})

	lead.OK("POST /api/mesh/agent/suspend", J{"id": status.Get("agent.id").Str})
	connect("write").Refused("AGENT_SUSPENDED", "mesh_status", nil)
	Has(t, lead.OK("GET /api/mesh/openapi.json", nil).Raw, "/api/mesh/handoff")
}

func TestAnAgentInAnotherRepositoryIsWarned(t *testing.T) {
	_, lead, agent := working(t, 0)
	lead.OK(settings, J{"repository": "https://example.com/acme/pay"})
	for repo, warned := range map[string]bool{"git@example.com:Acme/pay.git": false, "https://example.com/acme/shop": true} {
		agent.Header = map[string][]string{"X-Mesh-Repo": {repo}}
		OldEqual(t, agent.OK(context, nil).Get("data.repoMismatch").Exists(), warned)
	}
}
