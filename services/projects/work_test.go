package projects_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	createTicket = "POST /api/mesh/ticket"
	updateTicket = "PATCH /api/mesh/ticket"
	begin        = "POST /api/mesh/begin"
	logEntry     = "POST /api/mesh/ledger"
	handoff      = "POST /api/mesh/handoff"
	review       = "POST /api/mesh/review"
	settings     = "PATCH /api/mesh/project/settings"
	invalid      = "VALIDATION_ERROR"
)

// projectWithAgent is a project with a brief, some tickets and a generator.
func projectWithAgent(t *testing.T, tickets int) (w *World, lead, agent Caller) {
	w, lead = newProject(t)
	lead.OK(patchBrief, J{"scope": "Payments"})
	for range tickets {
		lead.OK(createTicket, Ticket())
	}
	return w, lead, lead.Pair("builder", "generator")
}

// stringsOf reads a JSON list of strings.
func stringsOf(list gjson.Result) []string {
	var all []string
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}

// beginRequest is the request that begins a ticket.
func beginRequest(key string, files ...string) J {
	return J{"ticketId": key, "files": files, "acknowledgeCriteria": true}
}

func TestATicketMustBeAgentFirst(t *testing.T) {
	_, lead := newProject(t)
	refusal := lead.Do(createTicket, Ticket()).Get("error")
	Equal(t, refusal.Get("code").Str, "BRIEF_REQUIRED")
	Equal(t, refusal.Get("details.recovery.endpoint").Str, "PATCH /api/mesh/brief")
	lead.OK(patchBrief, J{"scope": "x"})
	incomplete := lead.Do(createTicket, J{"title": "x", "type": "bug"}).Get("error.details")
	Equal(t, stringsOf(incomplete.Get("missing")),
		[]string{"description", "riskClass", "expectedFiles", "acceptanceCriteria", "doneDefinition", "verificationCommand"})
	Equal(t, incomplete.Get("suggested.riskClass").Str, "local")
	for name, value := range (J{
		"title": strings.Repeat("é", 101), "type": "epic", "description": strings.Repeat("x", 2001), "riskClass": "wild",
		"expectedFiles": []string{"../x"}, "acceptanceCriteria": []J{{"title": "x", "evidence": "word"}},
		"doneDefinition": strings.Repeat("x", 19), "verificationCommand": "make test", "points": 101,
	}) {
		t.Run(name, func(t *testing.T) {
			lead := lead.For(t)
			Equal(t, stringsOf(lead.Do(createTicket, Ticket(J{name: value})).Get("error.details.missing")), []string{name})
		})
	}
	created := lead.OK(createTicket, Ticket(J{"title": strings.Repeat("é", 100), "type": " Bug "})).Get("data")
	Equal(t, created.Get("key").Str, "PAY-1")
	Equal(t, created.Get("type").Str, "bug")
	Equal(t, created.Get("status").Str, "backlog")

	const batch = "POST /api/mesh/ticket/batch"
	rows := J{"tickets": []any{Ticket(), J{}, Ticket(J{"title": 5}), Ticket()}, "idempotencyKey": "k"}
	for range 2 {
		batched := lead.OK(batch, rows).Get("data")
		Equal(t, stringsOf(batched.Get("created.#.key")), []string{"PAY-2", "PAY-3"})
		Equal(t, batched.Get("errors.#.index").Raw, `[1,2]`)
	}
	lead.Refused(invalid, batch, J{"tickets": slices.Repeat([]J{Ticket()}, 26)})
	lead.Refused(invalid, "GET /api/mesh/ticket", nil)
	lead.Refused("NOT_FOUND", "GET /api/mesh/ticket?key=PAY-4", nil)
}

func TestTwentyAgentsRaceForOneFile(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 20)
	replica := w.Replica()
	var agents []Caller
	for i := range 20 {
		agents = append(agents, lead.Pair(fmt.Sprint("racer", i), "generator"))
		agents[i].Origin = []string{w.Address, replica.Address}[i%2]
	}
	var races []<-chan Reply
	for i, agent := range agents {
		spelling := []string{"lib/send.go", "./lib//send.go", `lib\Send.go`, " lib/x/../send.go"}[i%4]
		request := beginRequest(fmt.Sprint("PAY-", i+1), fmt.Sprint("own", i), spelling)
		races = append(races, Later(func() Reply { return agent.Do(begin, request) }))
	}
	type outcome struct {
		Status    int
		Code      string
		Conflicts int64
	}
	outcomes := map[outcome]int{}
	for _, race := range races {
		reply := Receive(t, race)
		outcomes[outcome{reply.Status, reply.Get("error.code").Str, reply.Get("error.details.conflicts.#").Int()}]++
	}
	Equal(t, outcomes, map[outcome]int{{Status: 200}: 1, {409, "CONFLICT", 1}: 19})
	Equal(t, lead.OK("GET /api/mesh/claim", nil).Get("data.total").Int(), 2)
}

func TestAClaimLapsesAndStaysLapsed(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 2)
	other := lead.Pair("other", "generator")
	agent.Refused(invalid, begin, beginRequest("PAY-1"))
	agent.Refused(invalid, begin, beginRequest("PAY-1", strings.Split("abcdefghijklmnopqrstu", "")...))
	agent.OK(begin, beginRequest("PAY-1", "send.go"))
	other.Refused("CONFLICT", updateTicket, J{"ticketId": "PAY-1", "assignToSelf": true})
	other.Refused("CONFLICT", updateTicket, J{"ticketId": "PAY-1", "status": "cancelled"})
	other.OK(begin, beginRequest("PAY-2", "b.go"))
	Equal(t, stringsOf(other.OK(getContext, nil).Get("data.conflictRisk.#.agent")), []string{"builder"})
	Equal(t, stringsOf(agent.OK(getContext, nil).Get("data.collisionWarnings.#.ticketKey")), []string{"PAY-2"})

	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '29 minutes' WHERE name = 'builder'`)
	other.Refused("CONFLICT", begin, beginRequest("PAY-2", "send.go"))
	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '31 minutes' WHERE name = 'builder'`)
	Equal(t, agent.OK(getContext, nil).Get("data.resume.claimedFiles").Exists(), false)
	other.OK(begin, beginRequest("PAY-2", "send.go"))
	lead.OK("POST /api/mesh/claim/release", J{"file": "send.go"})
	agent.OK(begin, beginRequest("PAY-1", "send.go"))
}

func TestMediumReviewFromBeginningToApproval(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 2)
	refusal := agent.Do(updateTicket, J{"ticketId": "PAY-1", "status": "Done"}).Get("error")
	Equal(t, refusal.Get("code").Str, "INVALID_TRANSITION")
	Equal(t, stringsOf(refusal.Get("details.validTargets")), []string{"sprint_backlog", "in_progress", "cancelled"})
	agent.Refused("ACKNOWLEDGE_CRITERIA", begin, J{"ticketId": "PAY-1", "files": []string{"a"}})
	agent.Refused("ACKNOWLEDGE_CRITERIA", updateTicket, J{"ticketId": "PAY-1", "status": "in progress"})
	session := agent.OK(begin, beginRequest("pay-1", "a")).Get("data.sessionId").Str
	report := J{"moduleName": "m", "summary": "s", "sessionId": session}
	agent.Refused("INVALID_TRANSITION", updateTicket, J{"ticketId": "PAY-1", "status": "done"})
	agent.Refused("REVIEW_HANDOFF_REQUIRED", updateTicket, J{"ticketId": "PAY-1", "status": "in_review"})
	reviewHandoff := J{"summary": "s", "changedFiles": []string{"a"}, "branch": "b"}
	agent.Refused("LEDGER_STALE", updateTicket, J{"ticketId": "PAY-1", "status": "in_review", "reviewHandoff": reviewHandoff})
	agent.Refused("LEDGER_STALE", handoff, report)
	agent.OK(logEntry, J{"type": "progress", "content": "x", "sessionId": session})
	agent.Refused("TESTED_REQUIRED", handoff, report)
	report["toolResults"] = []any{J{"command": "go test ./...", "exitCode": 1}, J{"command": "cat test.go", "output": "x"}}
	agent.Refused("TESTED_REQUIRED", handoff, report)
	report["toolResults"] = []any{
		J{"tool": "Edit", "input": J{"file_path": "a"}}, J{"tool": "Read", "path": "b"}, "note", 5,
		J{"command": "npx vitest run", "output": strings.Repeat("ok ", 999)},
	}
	handedOff := agent.OK(handoff, report).Get("data")
	Equal(t, handedOff.Get("ticket.status").Str, "in_review")
	Equal(t, handedOff.Get("releasedClaims").Int(), 1)
	Equal(t, handedOff.Get("ledgerEntries").Int(), 4)
	Equal(t, stringsOf(lead.OK("GET /api/mesh/ticket?key=PAY-1", nil).Get("data.ledger.#.type")),
		[]string{"STATUS", "PROGRESS", "CHANGED", "FOUND", "PROGRESS", "TESTED", "STATUS"})
	agent.Refused("CONFLICT", handoff, report)
	agent.Refused("SELF_APPROVAL", updateTicket, J{"ticketId": "PAY-1", "status": "done"})
	lead.Pair("peer", "generator").Refused("FORBIDDEN", updateTicket, J{"ticketId": "PAY-1", "status": "done"})

	first := lead.OK("GET /api/mesh/ticket?key=PAY-1", nil).Get("data.handoff.id").Str
	lead.Refused(invalid, review, J{"ticketId": "PAY-1", "decision": "send_back"})
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Add jitter"})
	sentBack := agent.OK(getContext, nil).Get("data")
	Equal(t, sentBack.Get("coordinatorNotes.0.text").Str, "Add jitter")
	Equal(t, sentBack.Get("resume.activeTicket.key").Str, "PAY-1")
	Equal(t, sentBack.Get("complianceScore").Raw, "0")
	agent.HandIn("PAY-1")
	handedInAgain := agent.OK(getContext, nil).Get("data")
	Equal(t, handedInAgain.Get("complianceScore").Int(), 50)
	Equal(t, handedInAgain.Get("pendingReviews.#").Int(), 1)
	Equal(t, handedInAgain.Get("coordinatorNotes").Exists(), false)
	lead.Refused("CONFLICT", review, J{"ticketId": "PAY-1", "decision": "approve", "handoffId": first})
	lead.Pair("judge", "evaluator").OK(updateTicket, J{"ticketId": "PAY-1", "status": "done"})

	lead.OK(updateTicket, J{"ticketId": "PAY-2", "status": "in_progress"})
	lead.OK(updateTicket, J{"ticketId": "PAY-2", "status": "in_review", "reviewHandoff": J{"summary": "I did it."}})
	lead.Refused("SELF_APPROVAL", review, J{"ticketId": "PAY-2", "decision": "approve"})
}

func TestStrictReviewWantsEvidenceAndLightWantsNone(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 2)
	lead.OK(settings, J{"reviewMode": "strict"})
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-1", "acceptanceCriteria": []J{}})
	agent.Refused("ADD_CRITERIA", begin, beginRequest("PAY-1", "a"))
	const acknowledge = "POST /api/mesh/ticket/PAY-1/acknowledge"
	agent.Refused("ADD_CRITERIA", acknowledge, nil)
	agent.Refused(invalid, acknowledge, J{"additionalCriteria": slices.Repeat([]J{{"title": "x"}}, 21)})
	for range 2 {
		acknowledged := agent.OK(acknowledge, J{"additionalCriteria": []J{{"title": "x", "requiresEvidence": true}}})
		Equal(t, acknowledged.Get("data.acceptanceCriteria").Raw, `[{"title":"x","evidence":"ledger","manual":true}]`)
	}
	lead.OK(createTicket, Ticket(J{"acceptanceCriteria": []J{
		{"title": "a", "evidence": "pr"}, {"title": "b", "evidence": "screenshot"},
		{"title": "c", "evidence": "log"}, {"title": "d", "evidence": "none"},
	}}))
	session := agent.OK(begin, beginRequest("PAY-3", "a")).Get("data.sessionId").Str
	agent.OK(logEntry, J{"type": "TESTED", "content": "ok", "sessionId": session})
	report := J{"moduleName": "m", "summary": "s", "sessionId": session}
	refusal := agent.Do(handoff, report).Get("error")
	Equal(t, refusal.Get("code").Str, "EVIDENCE_REQUIRED")
	Equal(t, stringsOf(refusal.Get("details.acceptanceCriteria.#.title")), []string{"a", "b"})
	pr := J{"type": "pull_request", "url": "https://example.com/1"}
	for name, bad := range map[string][]J{
		"a script link": {{"type": "branch", "url": "javascript:alert(1)"}}, "eleven artifacts": slices.Repeat([]J{pr}, 11),
	} {
		t.Run(name, func(t *testing.T) {
			agent := agent.For(t)
			report["artifacts"] = bad
			agent.Refused(invalid, handoff, report)
		})
	}
	agent.OK(logEntry, J{"type": "PROGRESS", "content": "ok", "sessionId": session, "fileRef": "shot.PNG"})
	report["artifacts"] = []J{pr}
	agent.OK(handoff, report)

	lead.OK(settings, J{"reviewMode": "light"})
	report["sessionId"] = agent.OK(begin, J{"ticketId": "PAY-2", "files": []string{"a"}}).Get("data.sessionId").Str
	agent.OK(logEntry, J{"type": "PROGRESS", "content": "ok", "sessionId": report["sessionId"]})
	Equal(t, agent.OK(handoff, report).Get("data.ticket.status").Str, "done")
}

func TestADecisionNeedsItsReasonAndACriticalAlertSuspends(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	session := agent.OK(begin, beginRequest("PAY-1", "a")).Get("data.sessionId").Str
	lead.Pair("other", "generator").Refused(invalid, logEntry, J{"type": "PROGRESS", "content": "x", "sessionId": session})
	agent.Refused(invalid, logEntry, J{"type": "STATUS", "content": "Approved", "sessionId": session})
	agent.Refused(invalid, logEntry, J{"type": "FOUND", "content": strings.Repeat("x", 2001), "sessionId": session})
	Equal(t, agent.Do(logEntry, J{"type": "DECISION", "content": "x", "sessionId": session}).Status, 422)
	agent.OK(logEntry, J{"type": "DECISION", "content": "x", "sessionId": session, "payload": J{"rationale": "Überprüfung"}})
	Equal(t, agent.OK("GET /api/mesh/search?scope=ledger&q=%C3%BCberpr", nil).Get("data.ledger.#").Int(), 1)
	agent.OK(logEntry, J{"type": "ALERT", "content": "x", "sessionId": session, "payload": J{"severity": "critical"}})
	agent.Refused("AGENT_SUSPENDED", getContext, nil)
	overview := lead.OK("GET /api/mesh/overview", nil).Get("data")
	Equal(t, overview.Get("claims.total").Raw, "0")
	Equal(t, overview.Get("alerts.#").Int(), 1)
	lead.OK("POST /api/mesh/agent/reinstate", J{"id": agent.ID})
	agent.OK(getContext, nil)
}

func TestTheBoardCountsPagesAndSearches(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 6)
	lead.OK(settings, J{"columns": []string{"On staging"}})
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "cancelled"})
	lead.OK(updateTicket, J{"ticketId": "PAY-5", "status": "in_progress", "priority": "critical"})
	lead.Refused("CONFLICT", updateTicket, J{"ticketId": "PAY-5", "status": "cancelled", "expectedStatus": "backlog"})
	lead.OK(updateTicket, J{"ticketId": "PAY-5", "status": "on-staging"})
	lead.Refused("CONFLICT", settings, J{"columns": []string{}})
	lead.Refused(invalid, updateTicket, J{"ticketId": "PAY-2", "assignToSelf": true, "unassign": true})
	first := agent.OK("GET /api/mesh/board?limit=4", nil).Get("data")
	Equal(t, first.Get("counts").Raw, `{"backlog":4,"cancelled":1,"on_staging":1}`)
	Equal(t, first.Get("total").Int(), 6)
	Equal(t, stringsOf(first.Get("tickets.#.key")), []string{"PAY-5", "PAY-2", "PAY-3", "PAY-4"})
	second := agent.OK("GET /api/mesh/board?cursor="+first.Get("nextCursor").Str, nil).Get("data")
	Equal(t, second.Get("hasMore").Raw, "false")
	Equal(t, stringsOf(second.Get("tickets.#.key")), []string{"PAY-6", "PAY-1"})
	Equal(t, stringsOf(agent.OK("GET /api/mesh/search?q=retry+pay-3", nil).Get("data.tickets.#.key")), []string{"PAY-3"})
	for _, bad := range []string{"board?limit=201", "board?cursor=x", "board?status=x", "search?q=x"} {
		t.Run(bad, func(t *testing.T) {
			agent := agent.For(t)
			agent.Refused(invalid, "GET /api/mesh/"+bad, nil)
		})
	}
}

func TestASprintFromPlanToClose(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 1)
	for name, bad := range map[string]J{
		"capacity":   {"capacityPoints": 10000},
		"date":       {"startDate": "1/2/2030"},
		"ends first": {"startDate": "2030-02-02", "endDate": "2030-02-01"},
		"long name":  {"name": strings.Repeat("x", 201)},
	} {
		t.Run(name, func(t *testing.T) {
			agent := agent.For(t)
			agent.Refused(invalid, planSprint, bad)
		})
	}
	created := agent.OK(planSprint, J{"startDate": "2020-01-31T23:00:00-08:00"}).Get("data")
	Equal(t, created.Get("name").Str, "Sprint 1")
	Equal(t, created.Get("status").Str, "planning")
	Equal(t, created.Get("startDate").Str, "2020-01-31")
	id, next := created.Get("id").Str, agent.OK(planSprint, nil).Get("data.id").Str
	agent.Refused(invalid, assignSprint, J{"ticketId": "PAY-1"})
	keyed := J{"ticketId": "PAY-1", "sprintId": id, "idempotencyKey": "k"}
	assigned := agent.OK(assignSprint, keyed).Get("data")
	Equal(t, assigned.Get("changed").Bool(), true)
	Equal(t, assigned.Get("ticket.status").Str, "sprint_backlog")
	Equal(t, agent.OK(assignSprint, keyed).Get("data.changed").Bool(), true)
	agent.Refused("CONFLICT", assignSprint, J{"ticketId": "PAY-1", "sprintId": nil, "idempotencyKey": "k"})
	w.SQL(`UPDATE projects.replays SET expires_at = expires_at - interval '61 seconds'`)
	Equal(t, agent.OK(assignSprint, keyed).Get("data.changed").Raw, "false")

	lead.OK(createTicket, Ticket(J{"sprintId": id}))
	lead.OK("POST /api/mesh/sprint/start", J{"id": id})
	lead.Refused("CONFLICT", "POST /api/mesh/sprint/start", J{"id": next})
	agent.HandIn("PAY-2")
	lead.OK(review, J{"ticketId": "PAY-2", "decision": "approve"})
	lead.OK("POST /api/mesh/sprint/close", J{"id": id, "carryTo": next})
	w.SQL(`UPDATE projects.sprints SET started_at = started_at - interval '48 hours'`)
	chart := lead.OK("GET /api/mesh/sprint/burndown?id="+id, nil).Get("data")
	Equal(t, chart.Get("unit").Str, "tickets")
	Equal(t, chart.Get("remaining").Raw, `[2,2,1]`)
	Equal(t, agent.OK(listSprints, nil).Get("data.sprints.#.[status,tickets,ticketsDone]").Raw, `[["planning",1,0],["closed",2,1]]`)
	agent.Refused("CONFLICT", assignSprint, J{"ticketId": "PAY-1", "sprintId": id})

	elsewhere := lead.In(lead.OK(createProject, J{"name": "Shop"}).Get("data.id").Str).OK(planSprint, nil).Get("data.id").Str
	agent.Refused("NOT_FOUND", createTicket, Ticket(J{"sprintId": elsewhere}))
}
