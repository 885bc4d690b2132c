package projects_test

import (
	"fmt"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	consent         = "POST /api/mesh/consent"
	consentRequired = "CONSENT_REQUIRED"
)

func fileIrreversible(lead Caller) string {
	return lead.OK(createTicket, Ticket(J{"riskClass": "irreversible", "description": "Drop the table."})).Get("data.key").Str
}

// agreement agrees to a ticket as it now reads.
func agreement(person Caller, key string) J {
	return J{"ticketId": key, "decision": "agree", "version": person.OK(getTicket+key, nil).Get("data.consent.version").Int()}
}

func TestAnIrreversibleTicketWaitsForAPerson(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 0)
	key := fileIrreversible(lead)
	refusal := agent.Do(begin, beginRequest(key, "a")).Get("error")
	Equal(t, refusal.Get("code").Str, consentRequired)
	Has(t, refusal.Get("details.recovery.hint").Str, "Take another ticket, or wait")
	Equal(t, heldFiles(lead), nil)
	item := inboxOf(lead).Get("0")
	Equal(t, item.Get("[kind,urgent,from,ticket,place]").Raw, `["consent",true,"builder","PAY-1","Payments"]`)
	Has(t, item.Get("text").Str, "Drop the table.", "send.go", "It retries", "go test ./...")

	// Asking again is no news, but it leaves the agent with someone to answer.
	lead.OK("inbox_set", J{"items": []string{item.Get("id").Str}, "state": "done"})
	agent.Refused(consentRequired, begin, beginRequest(key, "a"))
	Equal(t, inboxOf(lead).Get("0").Raw, item.Raw)
	Equal(t, w.Count(`SELECT count(*) FROM common.inbox_items WHERE alert_due IS NOT NULL`), 0)

	agreeing := J{"ticketId": key, "decision": "agree", "version": item.Get("version").Int()}
	machine := w.Machine(lead)
	for name, other := range map[string]Caller{
		"a generator": agent, "an orchestrator": lead.Pair("boss", "orchestrator"), "a machine": machine,
		"a session": startSession(machine, "one").Caller,
	} {
		t.Run(name, func(t *testing.T) {
			other.For(t).Refused("FORBIDDEN", consent, agreeing)
			other.For(t).Refused("FORBIDDEN", settings, J{"requireConsent": false})
			other.For(t).Refused("FORBIDDEN", editTicket, J{"ticketId": key, "riskClass": "local"})
		})
	}

	declined := lead.OK(consent, J{"ticketId": key, "decision": "decline", "note": "Back it up first."})
	Equal(t, declined.Get("data.recipients").Raw, `[{"agent":"builder","hears":"next_call"}]`)
	Has(t, agent.OK(listSprints, nil).Get("fromPeople.notes.0.text").Str, "Declined", "Back it up first.")
	Has(t, agent.Refused("CONSENT_DECLINED", begin, beginRequest(key, "a")), "acme declined", "Back it up first.")
	Equal(t, w.Count(`SELECT count(*) FROM common.inbox_items`), 0)

	Has(t, lead.Refused("CONFLICT", consent, agreeing), "after you looked")
	lead.Refused(invalid, consent, J{"ticketId": key, "decision": "agree"})
	agreeing = agreement(lead, key)
	lead.OK(consent, agreeing)
	Equal(t, lead.OK(consent, agreeing).Get("data.unchanged").Bool(), true)
	Equal(t, stringsOf(agent.OK(listSprints, nil).Get("fromPeople.notes.#.text")), []string{"Agreed: an agent may work on PAY-1."})
	agent.HandIn(key)
}

func TestNoOtherCallStartsIrreversibleWork(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 0)
	lead.OK(settings, J{"columns": []string{"staging"}, "reviewMode": "light"})
	boss := lead.Pair("boss", "orchestrator")
	waiting, started := fileIrreversible(lead), fileIrreversible(lead)
	lead.OK(updateTicket, J{"ticketId": started, "status": "in_progress"})
	for name, change := range map[string]J{
		"to in progress": {"ticketId": waiting, "status": "in_progress"}, "assigning": {"ticketId": waiting, "assignToSelf": true},
		"to an added column": {"ticketId": started, "status": "staging"}, "to done": {"ticketId": started, "status": "done"},
	} {
		t.Run(name, func(t *testing.T) {
			agent.For(t).Refused(consentRequired, updateTicket, change)
			boss.For(t).Refused(consentRequired, updateTicket, change)
		})
	}
	agent.Refused(consentRequired, begin, beginRequest(started, "a"))
	lead.Refused(consentRequired, begin, beginRequest(waiting, "a"))

	lead.OK(consent, agreement(lead, waiting))
	criterion := J{"additionalCriteria": []J{{"title": "The backups are dropped too"}}}
	agent.OK("POST /api/mesh/ticket/"+waiting+"/acknowledge", criterion)
	agent.Refused(consentRequired, begin, beginRequest(waiting, "a"))

	machine := w.Machine(lead)
	first, second := startSession(machine, "one"), startSession(machine, "two")
	lead.OK(consent, agreement(lead, waiting))
	first.OK(begin, beginRequest(waiting, "a"))
	first.Refused("CONFLICT", "POST /api/mesh/ticket/"+waiting+"/acknowledge", J{"additionalCriteria": []J{{"title": "And the logs"}}})
	lead.OK(editTicket, J{"ticketId": waiting, "priority": "high"})
	Equal(t, lead.OK(getTicket+waiting, nil).Get("data.consent.state").Str, "agreed")
	lead.OK(editTicket, J{"ticketId": waiting, "description": "Drop both tables."})
	Has(t, first.OK(logEntry, J{"type": "PROGRESS", "content": "x"}).Get("fromPeople.notes.0.text").Str, "Stop work")
	first.Refused(consentRequired, handoff, J{"moduleName": "m", "summary": "s"})
	second.Refused(consentRequired, begin, with(beginRequest(waiting, "a"), "takeOver", true))

	agreeing := agreement(lead, waiting)
	lead.OK(consent, agreeing)
	first.OK(handoff, J{"moduleName": "m", "summary": "s"})
	first.OK(updateTicket, J{"ticketId": waiting, "status": "backlog"})
	first.Refused(consentRequired, begin, beginRequest(waiting, "a"))
	lead.Refused("CONFLICT", consent, agreeing)

	lead.OK(settings, J{"requireConsent": false})
	Equal(t, inboxOf(lead).Raw, "[]")
	Has(t, agent.OK(begin, beginRequest(started, "b")).Get("fromPeople.notes").Raw, started+" no longer needs")
}

// latestNote is the text of the newest note that comes with an agent's answers.
func latestNote(agent Caller) string {
	return agent.OK(listSprints, nil).Get("fromPeople.notes.@reverse.0.text").Str
}

func TestATicketThatComesBackFromReviewWakesItsAgentAndNeedsItsConsent(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	key := fileIrreversible(lead)
	lead.OK(consent, agreement(lead, key))
	agent.HandIn(key)
	lead.OK(editTicket, J{"ticketId": key, "description": "Drop both tables."})
	lead.OK("POST /api/mesh/review", J{"ticketId": key, "decision": "send_back", "note": "See the new description."})
	Has(t, latestNote(agent), "Stop work")
	Equal(t, stringsOf(inboxOf(lead).Get("#.kind")), []string{"consent"})

	lead.OK(consent, agreement(lead, key))
	agent.HandIn(key)
	moveBack := J{"ticketId": key, "status": "in_progress"}
	Equal(t, lead.OK(updateTicket, moveBack).Get("data.recipients.0.agent").Str, "builder")
	Has(t, latestNote(agent), "moved back from review")

	agent.HandIn(key)
	lead.OK(consent, J{"ticketId": key, "decision": "decline", "note": "Not again."})
	lead.OK(updateTicket, moveBack)
	Has(t, latestNote(agent), "declined", "Not again.")
	Equal(t, inboxOf(lead).Raw, "[]")
}

func TestNoAnswerSaysToCarryOnWithoutConsent(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	lead.OK(settings, J{"requireConsent": false})
	key := fileIrreversible(lead)
	session := agent.OK(begin, beginRequest(key, "a")).Get("data.sessionId").Str
	progress := J{"type": "PROGRESS", "content": "Halfway.", "sessionId": session}
	bothSay := func(words string) {
		t.Helper()
		Has(t, agent.OK(logEntry, progress).Get("data.nextAction").Str, words)
		Has(t, agent.OK("GET /api/mesh/context", nil).Get("data.resume.nextAction").Str, words)
	}
	lead.OK(settings, J{"requireConsent": true})
	bothSay("To ask them")
	agent.Refused(consentRequired, begin, beginRequest(key, "a"))
	bothSay("Their decision comes")
	lead.OK(consent, J{"ticketId": key, "decision": "decline", "note": "Not today."})
	bothSay("Not today.")
	lead.OK(consent, agreement(lead, key))
	agent.OK("POST /api/mesh/note/seen", J{"seen": agent.OK(listSprints, nil).Get("fromPeople.notes.#.id").Value()})
	Has(t, agent.OK(logEntry, progress).Get("data.nextAction").Str, "Carry on")
}

func TestAMachinesSessionIsToldToStopWithoutConsent(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 0)
	lead.OK(settings, J{"requireConsent": false})
	key := fileIrreversible(lead)
	tools := startSession(w.Machine(lead), "one").tools()
	tools.OK(beginTool, beginRequest(key, "a"))
	Equal(t, tools.OK("mesh_ledger_add", J{"type": "PROGRESS", "content": "Begun."}).Get("next").Str, "")

	lead.OK(settings, J{"requireConsent": true})
	for _, entry := range []J{{"type": "PROGRESS", "content": "Halfway."}, {"type": "TESTED", "content": "ok", "result": "passed"}} {
		Has(t, tools.OK("mesh_ledger_add", entry).Get("next").Str, "Do no more of "+key)
	}
}

func TestNoAgentCanUndoADecline(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	key := fileIrreversible(lead)
	lead.OK(consent, J{"ticketId": key, "decision": "decline", "note": "Never."})
	for _, status := range []string{"cancelled", "backlog"} {
		agent.OK(updateTicket, J{"ticketId": key, "status": status})
		agent.Refused("CONSENT_DECLINED", "POST /api/mesh/ticket/"+key+"/acknowledge", J{"additionalCriteria": []J{{"title": "Please"}}})
	}
	Has(t, agent.Refused("CONSENT_DECLINED", begin, beginRequest(key, "a")), "Never.")
	Equal(t, inboxOf(lead).Raw, "[]")

	lead.OK(editTicket, J{"ticketId": key, "description": "Back it up, then drop it."})
	agent.Refused(consentRequired, begin, beginRequest(key, "a"))
}

func TestAnAgentThatWaitsHearsThatItsTicketWasCancelled(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	key := fileIrreversible(lead)
	agent.Refused(consentRequired, begin, beginRequest(key, "a"))
	lead.OK(updateTicket, J{"ticketId": key, "status": "cancelled"})
	Has(t, latestNote(agent), "PAY-1 is cancelled")
	Equal(t, inboxOf(lead).Raw, "[]")
}

func TestAnAgentWaitsForTenDecisionsAtMost(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	for range 10 {
		Has(t, agent.Refused(consentRequired, begin, beginRequest(fileIrreversible(lead), "a")), "have been asked")
	}
	Has(t, agent.Refused(consentRequired, begin, beginRequest(fileIrreversible(lead), "a")), "Nobody was asked")
	Equal(t, inboxOf(lead).Get("#").Int(), 10)
}

func TestAnUpgradeKeepsAProjectsRulesAndListsWhatIsOpen(t *testing.T) {
	entry := func(key, kind, severity, content string) string {
		return fmt.Sprintf(`
			INSERT INTO ledger (project_id, ticket_id, ticket_key, agent_id, author, type, content, file_ref, rationale, severity, folded)
			SELECT project_id, id, key, (SELECT id FROM agents WHERE name = 'builder'), 'builder', '%s', '%s', '', '', '%s', ''
			FROM tickets WHERE key = '%s'`, kind, content, severity, key)
	}
	w, lead := withReleasedWork(t,
		entry("PAY-8", "BLOCKED", "", "No key."), entry("PAY-2", "BLOCKED", "", "Solved."), entry("PAY-2", "PROGRESS", "", "On."),
		entry("PAY-8", "ALERT", "critical", "Reinstated since."), entry("PAY-8", "ALERT", "critical", "A key leaked."),
		`UPDATE agents SET suspension = 'It raised a critical alert.' WHERE name = 'builder'`,
		`INSERT INTO notes (agent_id, author, text, ticket_key, read_at, created_at)
		SELECT id, 'acme', text, '', read_at, now() - interval '1 hour'
		FROM agents, (VALUES ('Old.', now()), ('New.', NULL)) n (text, read_at) WHERE name = 'builder'`)
	Equal(t, lead.OK("GET /api/mesh/project/settings", nil).Get("data.requireConsent").Bool(), false)
	items := inboxOf(lead)
	Equal(t, items.Get("#").Int(), 3)
	Equal(t, items.Get("0.[kind,text,suspended]").Raw, `["alert","A key leaked.",true]`)
	Equal(t, items.Get(`#(kind=="blocker").[ticket,text]`).Raw, `["PAY-8","No key."]`)
	Equal(t, items.Get(`#(kind=="handoff").ticket`).Str, "PAY-6")
	Equal(t, w.Count(`SELECT count(*) FROM common.inbox_items WHERE alert_due IS NOT NULL`), 0)
	Equal(t, w.Count(`SELECT count(*) FROM projects.unconfirmed_notes WHERE text = 'New.'`), 1)
	Equal(t, w.Count(`SELECT count(*) FROM projects.unconfirmed_notes`), 1)
}
