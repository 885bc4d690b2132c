package projects_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnAgentIsKeptOffAnothersTicket(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 2)
	other := lead.Pair("other", "generator")
	agent.OK(begin, beginRequest("PAY-1", "a"))
	session := other.OK(begin, beginRequest("PAY-2", "b")).Get("data.sessionId").Str

	report := J{"moduleName": "m", "summary": "s", "sessionId": session, "ticketId": "PAY-1"}
	Has(t, other.Refused("FORBIDDEN", handoff, report), "Only its assignee")
	Has(t, agent.Refused(invalid, handoff, report), "sessionId")
	other.Refused("CONFLICT", updateTicket, J{"ticketId": "PAY-1", "unassign": true})
	other.Refused("CONFLICT", "POST /api/mesh/ticket/PAY-1/acknowledge", nil)
	other.Refused("CONFLICT", begin, beginRequest("PAY-1", "c"))
	logged := other.OK(logEntry, J{"type": "FOUND", "content": "x", "sessionId": session, "ticketId": "PAY-1", "fileRef": "a"})
	Equal(t, stringsOf(logged.Get("data.warnings")), []string{"PAY-1 is not in progress under you.", "a is claimed by builder."})
	Has(t, lead.Refused("CONFLICT", "POST /api/mesh/claim/release", J{"file": "a", "agentId": other.ID}), "passed to builder")

	lead.Pair("coordinator", "orchestrator").OK(updateTicket, J{"ticketId": "PAY-1", "unassign": true})
	other.OK(begin, beginRequest("PAY-1", "a"))
}

func TestOnlyAnEvaluatorSendsBackAnotherAgentsWork(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	agent.HandIn("PAY-1")
	sendBack := J{"ticketId": "PAY-1", "status": "in_progress"}
	lead.Pair("peer", "generator").Refused("CONFLICT", updateTicket, sendBack)
	Equal(t, lead.Pair("judge", "evaluator").OK(updateTicket, sendBack).Get("data.assignee").Str, "builder")
}

func TestNothingOfAnotherProjectIsFound(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 1)
	ticket, sprint := lead.OK(getTicket+"PAY-1", nil).Get("data.id").Str, lead.OK(planSprint, nil).Get("data.id").Str
	stranger := w.Account("globex")
	Equal(t, stranger.OK("GET /api/mesh/project/search?q=retry", nil).Get("data.tickets").Raw, "[]")
	stranger = stranger.In(stranger.OK(createProject, J{"name": "Shop"}).Get("data.id").Str)
	for call, body := range map[string]any{
		"POST /api/mesh/agent/suspend":           J{"id": agent.ID},
		"POST /api/mesh/agent/end":               J{"id": agent.ID},
		"POST /api/mesh/note":                    J{"agentId": agent.ID, "text": "x"},
		"POST /api/mesh/comment":                 J{"ticketId": ticket, "text": "x"},
		removeMember:                             J{"id": lead.ID},
		"GET /api/mesh/board?sprintId=" + sprint: nil,
		"GET /api/mesh/brief/version?version=1":  nil,
	} {
		t.Run(call, func(t *testing.T) { stranger.For(t).Refused("NOT_FOUND", call, body) })
	}
	Equal(t, stranger.OK("GET /api/mesh/board?assigneeId="+agent.ID, nil).Get("data.tickets").Raw, "[]")
}

func TestAPersonalTokenIsOnlyAnAIToolOverMCP(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 0)
	call := J{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": J{"name": "mesh_brief_update", "arguments": J{"scope": "x"}}}
	lead.Header = lead.Header.Clone()
	lead.Header.Set("Content-Type", "application/json")
	lead.Header.Set("Accept", "application/json, text/event-stream")
	Has(t, lead.Do("POST /api/mcp", call).Raw, "lacks required scope: write:brief")

	agents := lead.OK("GET /api/mesh/agent", nil).Get("data.agents")
	Equal(t, stringsOf(agents.Get("#.name")), []string{"acme's AI tool", "builder"})
	Has(t, lead.Refused(invalid, "POST /api/mesh/agent/end", J{"id": agents.Get("0.id").Str}), "has no key")
}

func TestAUsedOrSuspendedInvitationRevealsNothing(t *testing.T) {
	const read = "POST /api/mesh/invitation/read"
	w, lead := newProject(t)
	globex, initech := w.Account("globex"), w.Account("initech")
	invitation := lead.OK(invite, nil).Get("data")
	code := J{"code": invitation.Get("code").Str}
	w.Suspend(lead, true)
	globex.Refused("NOT_FOUND", read, code)
	globex.Refused("NOT_FOUND", accept, code)
	w.Suspend(lead, false)

	member := globex.In(globex.OK(accept, code).Get("data.projectId").Str)
	initech.Refused("NOT_FOUND", read, code)
	Has(t, lead.Refused("CONFLICT", "POST /api/mesh/invitation/end", J{"id": invitation.Get("id").Str}), "globex has accepted")
	lead.OK(invite, nil)
	Equal(t, lead.OK("GET /api/mesh/member", nil).Get("data.invitations.#").Int(), 1)
	Equal(t, member.OK("GET /api/mesh/member", nil).Get("data.invitations").Raw, "[]")
}

func TestASuspendedPersonsPairingCodeGivesNoKey(t *testing.T) {
	w, lead := newProject(t)
	code := J{"code": lead.OK("POST /api/mesh/pair", J{"name": "builder"}).Get("data.code").Str}
	w.Suspend(lead, true)
	lead.With("").Refused("UNAUTHORIZED", "POST /api/mesh/pair/connect", code)
}

func TestARepositorysPasswordIsNotRepeated(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	lead.OK(settings, J{"repository": "https://example.com/acme/pay"})
	agent.Header = http.Header{"X-Mesh-Repo": {"https://me:hunter2@example.com/acme/shop"}}
	Equal(t, agent.OK(getContext, nil).Get("data.repoMismatch.actual").Str, "example.com/acme/shop")
	agent.Header = http.Header{"X-Mesh-Repo": {strings.Repeat("x", 301)}}
	agent.Refused(invalid, getContext, nil)
}

func TestBadInputIsRefusedWithItsReason(t *testing.T) {
	_, lead, _ := projectWithAgent(t, 1)
	active, planned := lead.OK(planSprint, nil).Get("data.id").Str, lead.OK(planSprint, nil).Get("data.id").Str
	lead.OK(startSprint, J{"id": active})
	lead.Refused("CONFLICT", burndown+planned, nil)
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "in_progress"})
	letters := strings.Split("abcdefghijklmnopqrstu", "")
	withPassword := J{"summary": "s", "prUrl": "https://me:pw@example.com/1"}
	for _, test := range []struct {
		reason, call string
		body         J
	}{
		{"Choose a role", "PATCH /api/mesh/member", J{"id": lead.ID}},
		{"Send at least one of", updateTicket, J{"ticketId": "PAY-1"}},
		{"holds no password", updateTicket, J{"ticketId": "PAY-1", "status": "in_review", "reviewHandoff": withPassword}},
		{"100 tool results", handoff, J{"toolResults": slices.Repeat([]string{"x"}, 101)}},
		{"500 bytes", begin, beginRequest("PAY-1", strings.Repeat("x", 501))},
		{"20 tags", createTicket, Ticket(J{"tags": letters})},
		{"40 characters", createTicket, Ticket(J{"tags": []string{strings.Repeat("x", 41)}})},
		{"letters, digits and spaces", settings, J{"columns": []string{"a/b"}}},
		{"already has the column", settings, J{"columns": []string{"In review"}}},
		{"8 added columns", settings, J{"columns": letters}},
		{"another sprint", closeSprint, J{"id": active, "carryTo": active}},
	} {
		t.Run(test.reason, func(t *testing.T) { Has(t, lead.For(t).Refused(invalid, test.call, test.body), test.reason) })
	}
}
