package projects_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	file     = "POST /api/mesh/ticket"
	update   = "PATCH /api/mesh/ticket"
	begin    = "POST /api/mesh/begin"
	logEntry = "POST /api/mesh/ledger"
	handoff  = "POST /api/mesh/handoff"
	review   = "POST /api/mesh/review"
	settings = "PATCH /api/mesh/project/settings"
	invalid  = "VALIDATION_ERROR"
)

// working is a project with a brief, some tickets and a generator.
func working(t *testing.T, tickets int) (w *World, lead, agent Caller) {
	w, lead = newProject(t)
	lead.OK(patch, J{"scope": "Payments"})
	for range tickets {
		lead.OK(file, Ticket())
	}
	return w, lead, lead.Pair("builder", "generator")
}

func start(key string, files ...string) J {
	return J{"ticketId": key, "files": files, "acknowledgeCriteria": true}
}

func TestATicketMustBeAgentFirst(t *testing.T) {
	_, lead := newProject(t)
	OldEqual(t, lead.Do(file, Ticket()).Get("error.[code,details.recovery.endpoint]").Raw, `["BRIEF_REQUIRED","PATCH /api/mesh/brief"]`)
	lead.OK(patch, J{"scope": "x"})
	OldEqual(t, lead.Do(file, J{"title": "x", "type": "bug"}).Get("error.details.[missing,suggested.riskClass]").Raw,
		`[["description","riskClass","expectedFiles","acceptanceCriteria","doneDefinition","verificationCommand"],"local"]`)
	for name, value := range (J{
		"title": strings.Repeat("é", 101), "type": "epic", "description": strings.Repeat("x", 2001), "riskClass": "wild", "expectedFiles": []string{"../x"},
		"acceptanceCriteria": []J{{"title": "x", "evidence": "word"}}, "doneDefinition": strings.Repeat("x", 19), "verificationCommand": "make test", "points": 101,
	}) {
		OldEqual(t, lead.Do(file, Ticket(J{name: value})).Get("error.details.missing").Raw, `["`+name+`"]`)
	}
	OldEqual(t, lead.OK(file, Ticket(J{"title": strings.Repeat("é", 100), "type": " Bug "})).Get("data.[key,type,status]").Raw, `["PAY-1","bug","backlog"]`)

	const batch = "POST /api/mesh/ticket/batch"
	rows := J{"tickets": []any{Ticket(), J{}, Ticket(J{"title": 5}), Ticket()}, "idempotencyKey": "k"}
	for range 2 {
		OldEqual(t, lead.OK(batch, rows).Get("data.[created.#.key,errors.#.index]").Raw, `[["PAY-2","PAY-3"],[1,2]]`)
	}
	lead.Refused(invalid, batch, J{"tickets": slices.Repeat([]J{Ticket()}, 26)})
	lead.Refused(invalid, "GET /api/mesh/ticket", nil)
	lead.Refused("NOT_FOUND", "GET /api/mesh/ticket?key=PAY-4", nil)
}

func TestTwentyAgentsRaceForOneFile(t *testing.T) {
	w, lead, _ := working(t, 20)
	replica := w.Replica()
	var agents []Caller
	for i := range 20 {
		agents = append(agents, lead.Pair(fmt.Sprint("racer", i), "generator"))
		agents[i].Origin = []string{w.Address, replica.Address}[i%2]
	}
	var races []<-chan Reply
	for i, agent := range agents {
		spelling := []string{"lib/send.go", "./lib//send.go", `lib\Send.go`, " /lib/x/../send.go"}[i%4]
		races = append(races, Later(func() Reply { return agent.Do(begin, start(fmt.Sprint("PAY-", i+1), fmt.Sprint("own", i), spelling)) }))
	}
	outcomes := map[string]int{}
	for _, race := range races {
		reply := Receive(t, race)
		outcomes[fmt.Sprint(reply.Status, reply.Get("error.[code,details.conflicts.#]").Raw)]++
	}
	OldEqual(t, outcomes, map[string]int{"200[]": 1, `409["CONFLICT",1]`: 19})
	OldEqual(t, lead.OK("GET /api/mesh/claim", nil).Get("data.total"), 2)
}

func TestAClaimLapsesAndStaysLapsed(t *testing.T) {
	w, lead, agent := working(t, 2)
	other := lead.Pair("other", "generator")
	agent.Refused(invalid, begin, start("PAY-1"))
	agent.Refused(invalid, begin, start("PAY-1", strings.Split("abcdefghijklmnopqrstu", "")...))
	agent.OK(begin, start("PAY-1", "send.go"))
	other.Refused("CONFLICT", update, J{"ticketId": "PAY-1", "assignToSelf": true})
	other.Refused("CONFLICT", update, J{"ticketId": "PAY-1", "status": "cancelled"})
	other.OK(begin, start("PAY-2", "b.go"))
	OldEqual(t, other.OK(context, nil).Get("data.conflictRisk.#.agent").Raw, `["builder"]`)
	OldEqual(t, agent.OK(context, nil).Get("data.collisionWarnings.#.ticketKey").Raw, `["PAY-2"]`)

	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '29 minutes' WHERE name = 'builder'`)
	other.Refused("CONFLICT", begin, start("PAY-2", "send.go"))
	w.SQL(`UPDATE projects.agents SET last_call = now() - interval '31 minutes' WHERE name = 'builder'`)
	OldEqual(t, agent.OK(context, nil).Get("data.resume.claimedFiles").Exists(), false)
	other.OK(begin, start("PAY-2", "send.go"))
	lead.OK("POST /api/mesh/claim/release", J{"file": "send.go"})
	agent.OK(begin, start("PAY-1", "send.go"))
}

func TestMediumReviewFromBeginningToApproval(t *testing.T) {
	_, lead, agent := working(t, 2)
	OldEqual(t, agent.Do(update, J{"ticketId": "PAY-1", "status": "Done"}).Get("error.[code,details.validTargets]").Raw, `["INVALID_TRANSITION",["sprint_backlog","in_progress","cancelled"]]`)
	agent.Refused("ACKNOWLEDGE_CRITERIA", begin, J{"ticketId": "PAY-1", "files": []string{"a"}})
	agent.Refused("ACKNOWLEDGE_CRITERIA", update, J{"ticketId": "PAY-1", "status": "in progress"})
	session := agent.OK(begin, start("pay-1", "a")).Get("data.sessionId").Str
	report := J{"moduleName": "m", "summary": "s", "sessionId": session}
	agent.Refused("INVALID_TRANSITION", update, J{"ticketId": "PAY-1", "status": "done"})
	agent.Refused("REVIEW_HANDOFF_REQUIRED", update, J{"ticketId": "PAY-1", "status": "in_review"})
	agent.Refused("LEDGER_STALE", update, J{"ticketId": "PAY-1", "status": "in_review", "reviewHandoff": J{"summary": "s", "changedFiles": []string{"a"}, "branch": "b"}})
	agent.Refused("LEDGER_STALE", handoff, report)
	agent.OK(logEntry, J{"type": "progress", "content": "x", "sessionId": session})
	agent.Refused("TESTED_REQUIRED", handoff, report)
	report["toolResults"] = []any{J{"command": "go test ./...", "exitCode": 1}, J{"command": "cat test.go", "output": "x"}}
	agent.Refused("TESTED_REQUIRED", handoff, report)
	report["toolResults"] = []any{J{"tool": "Edit", "input": J{"file_path": "a"}}, J{"tool": "Read", "path": "b"}, "note", 5, J{"command": "npx vitest run", "output": strings.Repeat("ok ", 999)}}
	OldEqual(t, agent.OK(handoff, report).Get("data.[ticket.status,releasedClaims,ledgerEntries]").Raw, `["in_review",1,4]`)
	OldEqual(t, lead.OK("GET /api/mesh/ticket?key=PAY-1", nil).Get("data.ledger.#.type").Raw, `["STATUS","PROGRESS","CHANGED","FOUND","PROGRESS","TESTED","STATUS"]`)
	agent.Refused("CONFLICT", handoff, report)
	agent.Refused("SELF_APPROVAL", update, J{"ticketId": "PAY-1", "status": "done"})
	lead.Pair("peer", "generator").Refused("FORBIDDEN", update, J{"ticketId": "PAY-1", "status": "done"})

	first := lead.OK("GET /api/mesh/ticket?key=PAY-1", nil).Get("data.handoff.id").Str
	lead.Refused(invalid, review, J{"ticketId": "PAY-1", "decision": "send_back"})
	lead.OK(review, J{"ticketId": "PAY-1", "decision": "send_back", "note": "Add jitter"})
	OldEqual(t, agent.OK(context, nil).Get("data.[coordinatorNotes.0.text,resume.activeTicket.key,complianceScore]").Raw, `["Add jitter","PAY-1",0]`)
	agent.HandIn("PAY-1")
	OldEqual(t, agent.OK(context, nil).Get("data.[coordinatorNotes,complianceScore,pendingReviews.#]").Raw, `[50,1]`)
	lead.Refused("CONFLICT", review, J{"ticketId": "PAY-1", "decision": "approve", "handoffId": first})
	lead.Pair("judge", "evaluator").OK(update, J{"ticketId": "PAY-1", "status": "done"})

	lead.OK(update, J{"ticketId": "PAY-2", "status": "in_progress"})
	lead.OK(update, J{"ticketId": "PAY-2", "status": "in_review", "reviewHandoff": J{"summary": "I did it."}})
	lead.Refused("SELF_APPROVAL", review, J{"ticketId": "PAY-2", "decision": "approve"})
}

func TestStrictReviewWantsEvidenceAndLightWantsNone(t *testing.T) {
	_, lead, agent := working(t, 2)
	lead.OK(settings, J{"reviewMode": "strict"})
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-1", "acceptanceCriteria": []J{}})
	agent.Refused("ADD_CRITERIA", begin, start("PAY-1", "a"))
	const acknowledge = "POST /api/mesh/ticket/PAY-1/acknowledge"
	agent.Refused("ADD_CRITERIA", acknowledge, nil)
	agent.Refused(invalid, acknowledge, J{"additionalCriteria": slices.Repeat([]J{{"title": "x"}}, 21)})
	for range 2 {
		OldEqual(t, agent.OK(acknowledge, J{"additionalCriteria": []J{{"title": "x", "requiresEvidence": true}}}).Get("data.acceptanceCriteria").Raw, `[{"title":"x","evidence":"ledger","manual":true}]`)
	}
	lead.OK(file, Ticket(J{"acceptanceCriteria": []J{{"title": "a", "evidence": "pr"}, {"title": "b", "evidence": "screenshot"}, {"title": "c", "evidence": "log"}, {"title": "d", "evidence": "none"}}}))
	session := agent.OK(begin, start("PAY-3", "a")).Get("data.sessionId").Str
	agent.OK(logEntry, J{"type": "TESTED", "content": "ok", "sessionId": session})
	report := J{"moduleName": "m", "summary": "s", "sessionId": session}
	OldEqual(t, agent.Do(handoff, report).Get("error.[code,details.acceptanceCriteria.#.title]").Raw, `["EVIDENCE_REQUIRED",["a","b"]]`)
	pr := J{"type": "pull_request", "url": "https://example.com/1"}
	for _, bad := range [][]J{{{"type": "branch", "url": "javascript:alert(1)"}}, slices.Repeat([]J{pr}, 11)} {
		report["artifacts"] = bad
		agent.Refused(invalid, handoff, report)
	}
	agent.OK(logEntry, J{"type": "PROGRESS", "content": "ok", "sessionId": session, "fileRef": "shot.PNG"})
	report["artifacts"] = []J{pr}
	agent.OK(handoff, report)

	lead.OK(settings, J{"reviewMode": "light"})
	report["sessionId"] = agent.OK(begin, J{"ticketId": "PAY-2", "files": []string{"a"}}).Get("data.sessionId").Str
	agent.OK(logEntry, J{"type": "PROGRESS", "content": "ok", "sessionId": report["sessionId"]})
	OldEqual(t, agent.OK(handoff, report).Get("data.ticket.status"), "done")
}

func TestADecisionNeedsItsReasonAndACriticalAlertSuspends(t *testing.T) {
	_, lead, agent := working(t, 1)
	session := agent.OK(begin, start("PAY-1", "a")).Get("data.sessionId").Str
	lead.Pair("other", "generator").Refused(invalid, logEntry, J{"type": "PROGRESS", "content": "x", "sessionId": session})
	agent.Refused(invalid, logEntry, J{"type": "STATUS", "content": "Approved", "sessionId": session})
	agent.Refused(invalid, logEntry, J{"type": "FOUND", "content": strings.Repeat("x", 2001), "sessionId": session})
	OldEqual(t, agent.Do(logEntry, J{"type": "DECISION", "content": "x", "sessionId": session}).Status, 422)
	agent.OK(logEntry, J{"type": "DECISION", "content": "x", "sessionId": session, "payload": J{"rationale": "Überprüfung"}})
	OldEqual(t, agent.OK("GET /api/mesh/search?scope=ledger&q=%C3%BCberpr", nil).Get("data.ledger.#"), 1)
	agent.OK(logEntry, J{"type": "ALERT", "content": "x", "sessionId": session, "payload": J{"severity": "critical"}})
	agent.Refused("AGENT_SUSPENDED", context, nil)
	OldEqual(t, lead.OK("GET /api/mesh/overview", nil).Get("data.[claims.total,alerts.#]").Raw, `[0,1]`)
	lead.OK("POST /api/mesh/agent/reinstate", J{"id": agent.ID})
	agent.OK(context, nil)
}

func TestTheBoardCountsPagesAndSearches(t *testing.T) {
	_, lead, agent := working(t, 6)
	lead.OK(settings, J{"columns": []string{"On staging"}})
	lead.OK(update, J{"ticketId": "PAY-1", "status": "cancelled"})
	lead.OK(update, J{"ticketId": "PAY-5", "status": "in_progress", "priority": "critical"})
	lead.Refused("CONFLICT", update, J{"ticketId": "PAY-5", "status": "cancelled", "expectedStatus": "backlog"})
	lead.OK(update, J{"ticketId": "PAY-5", "status": "on-staging"})
	lead.Refused("CONFLICT", settings, J{"columns": []string{}})
	lead.Refused(invalid, update, J{"ticketId": "PAY-2", "assignToSelf": true, "unassign": true})
	first := agent.OK("GET /api/mesh/board?limit=4", nil).Get("data")
	OldEqual(t, first.Get("[counts,total,tickets.#.key]").Raw, `[{"backlog":4,"cancelled":1,"on_staging":1},6,["PAY-5","PAY-2","PAY-3","PAY-4"]]`)
	OldEqual(t, agent.OK("GET /api/mesh/board?cursor="+first.Get("nextCursor").Str, nil).Get("data.[hasMore,tickets.#.key]").Raw, `[false,["PAY-6","PAY-1"]]`)
	OldEqual(t, agent.OK("GET /api/mesh/search?q=retry+pay-3", nil).Get("data.tickets.#.key").Raw, `["PAY-3"]`)
	for _, bad := range []string{"board?limit=201", "board?cursor=x", "board?status=x", "search?q=x"} {
		agent.Refused(invalid, "GET /api/mesh/"+bad, nil)
	}
}

func TestASprintFromPlanToClose(t *testing.T) {
	w, lead, agent := working(t, 1)
	const plan, assign = "POST /api/mesh/sprint", "POST /api/mesh/sprint/assign"
	for _, bad := range []J{{"capacityPoints": 10000}, {"startDate": "1/2/2030"}, {"startDate": "2030-02-02", "endDate": "2030-02-01"}, {"name": strings.Repeat("x", 201)}} {
		agent.Refused(invalid, plan, bad)
	}
	made := agent.OK(plan, J{"startDate": "2020-01-31T23:00:00-08:00"}).Get("data")
	OldEqual(t, made.Get("[name,status,startDate]").Raw, `["Sprint 1","planning","2020-01-31"]`)
	id, next := made.Get("id").Str, agent.OK(plan, nil).Get("data.id").Str
	agent.Refused(invalid, assign, J{"ticketId": "PAY-1"})
	keyed := J{"ticketId": "PAY-1", "sprintId": id, "idempotencyKey": "k"}
	OldEqual(t, agent.OK(assign, keyed).Get("data.[changed,ticket.status]").Raw, `[true,"sprint_backlog"]`)
	OldEqual(t, agent.OK(assign, keyed).Get("data.changed"), true)
	agent.Refused("CONFLICT", assign, J{"ticketId": "PAY-1", "sprintId": nil, "idempotencyKey": "k"})
	w.SQL(`UPDATE projects.replays SET expires_at = expires_at - interval '61 seconds'`)
	OldEqual(t, agent.OK(assign, keyed).Get("data.changed"), false)

	lead.OK(file, Ticket(J{"sprintId": id}))
	lead.OK("POST /api/mesh/sprint/start", J{"id": id})
	lead.Refused("CONFLICT", "POST /api/mesh/sprint/start", J{"id": next})
	agent.HandIn("PAY-2")
	lead.OK(review, J{"ticketId": "PAY-2", "decision": "approve"})
	lead.OK("POST /api/mesh/sprint/close", J{"id": id, "carryTo": next})
	w.SQL(`UPDATE projects.sprints SET started_at = started_at - interval '48 hours'`)
	OldEqual(t, lead.OK("GET /api/mesh/sprint/burndown?id="+id, nil).Get("data.[unit,remaining]").Raw, `["tickets",[2,2,1]]`)
	OldEqual(t, agent.OK("GET /api/mesh/sprint", nil).Get("data.sprints.#.[status,tickets,ticketsDone]").Raw, `[["planning",1,0],["closed",2,1]]`)
	agent.Refused("CONFLICT", assign, J{"ticketId": "PAY-1", "sprintId": id})

	elsewhere := lead.In(lead.OK(create, J{"name": "Shop"}).Get("data.id").Str).OK(plan, nil).Get("data.id").Str
	agent.Refused("NOT_FOUND", file, Ticket(J{"sprintId": elsewhere}))
}
