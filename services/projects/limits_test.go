package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAProjectTakesTwoHundredAgents(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 0)
	w.SQL(`INSERT INTO projects.agents (project_id, account_id, name, platform, role)
		SELECT project_id, account_id, 'a' || n, platform, role FROM projects.agents, generate_series(1, 198) n`)
	lead.Pair("last", "generator")
	Has(t, lead.Refused(invalid, "POST /api/mesh/pair", J{"name": "extra"}), "200 agents")
	lead.OK("POST /api/mesh/agent/end", J{"id": agent.ID})
	lead.Pair("extra", "generator")
}

func TestAProjectTakesFiveHundredPeople(t *testing.T) {
	w, lead := newProject(t)
	w.SQL(`INSERT INTO projects.members SELECT project_id, 'a' || n, 'a' || n, 'viewer' FROM projects.members, generate_series(1, 498) n`)
	last := lead.Admit(w.Account("globex"), "member")
	late, invitation := w.Account("initech"), J{"code": lead.OK("POST /api/mesh/invitation", nil).Get("data.code").Str}
	Has(t, late.Refused(invalid, "POST /api/mesh/invitation/accept", invitation), "500 people")
	lead.OK("POST /api/mesh/member/remove", J{"id": last.ID})
	late.OK("POST /api/mesh/invitation/accept", invitation)
}

func TestAnAgentTakesTwentyUnreadNotes(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	const leave = "POST /api/mesh/note"
	note := J{"agentId": agent.ID, "text": "Mind the tests."}
	for range 20 {
		lead.OK(leave, note)
	}
	Has(t, lead.Refused(invalid, leave, note), "20 notes")
	agent.OK(getContext, nil)
	lead.OK(leave, note)
}

func TestAToolSaysToSignInAgainOnlyAfterA401(t *testing.T) {
	w, _, agent := projectWithAgent(t, 0)
	tool := agent.Connect("/api/mcp", WithSessions)
	Lacks(t, tool.Refused("NOT_FOUND", "mesh_ticket_get", J{"key": "PAY-9"}), "reauth")
	// This is what a call finds if its key ends after the request was let in.
	w.SQL(`UPDATE projects.agents SET ended = true`)
	Has(t, tool.Refused("UNAUTHORIZED", "mesh_status", nil), `"status":401`, `"reauth":"Sign in`)
}
