package projects_test

import (
	"maps"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	completeDraft = "POST /api/mesh/ticket/complete"
	isDraft       = "DRAFT_INCOMPLETE"
)

func fileDraft(who Caller, more ...J) string {
	draft := J{"title": "Login button is off on iOS", "draft": true}
	for _, fields := range more {
		maps.Copy(draft, fields)
	}
	return who.OK(createTicket, draft).Get("data.key").Str
}

// completion is all that a bare draft lacks.
func completion(key string, changes ...J) J {
	fields := Ticket(changes...)
	delete(fields, "title")
	return with(fields, "ticketId", key)
}

func TestADraftNeedsOnlyATitleAndItsCompletionABrief(t *testing.T) {
	_, lead := newProject(t)
	agent := lead.Pair("bot", "generator")
	lead.Refused(invalid, createTicket, J{"title": " ", "draft": true})
	lead.Refused(invalid, createTicket, J{"title": "x", "draft": true, "type": "epic"})
	lead.Refused("BRIEF_REQUIRED", createTicket, J{"title": "x"})
	key := fileDraft(lead)
	Has(t, agent.OK(getContext, nil).Get("data.projectSetup.message").Str, "drafts of tickets, but no brief")
	agent.Refused("BRIEF_REQUIRED", completeDraft, completion(key))

	lead.OK(patchBrief, J{"scope": "Payments"})
	lead.Refused(invalid, createTicket, J{"title": "x"})
	lead.OK(editTicket, J{"ticketId": key, "verificationCommand": "make"})
	Has(t, lead.Refused(invalid, editTicket, J{"ticketId": key, "complete": true}), "at least 10 characters")
	Equal(t, lead.OK(editTicket, with(completion(key), "complete", true)).Get("data.draft").Bool(), false)
	lead.Refused(invalid, editTicket, J{"ticketId": key, "verificationCommand": "make"})
	agent.HandIn(key)
}

func TestNoPathLeadsADraftOrAWaitingTicketIntoWork(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	waiting := agent.OK(createTicket, Ticket(J{"waitsFor": []string{" pay-1 ", "PAY-1"}})).Get("data.key").Str
	for code, key := range map[string]string{isDraft: fileDraft(lead, Ticket()), "NOT_READY": waiting} {
		t.Run(code, func(t *testing.T) {
			for _, who := range []Caller{lead.For(t), agent.For(t)} {
				who.Refused(code, begin, beginRequest(key, "a.go"))
				who.Refused(code, updateTicket, J{"ticketId": key, "status": "in_progress"})
				who.Refused(code, updateTicket, J{"ticketId": key, "assignToSelf": true})
				for _, status := range []string{"sprint_backlog", "cancelled", "backlog"} {
					who.OK(updateTicket, J{"ticketId": key, "status": status})
				}
			}
			many := lead.For(t).OK(changeMany, J{"tickets": []J{{"ticketId": key}}, "status": "in_progress"})
			Equal(t, many.Get("data.refused.0.code").Str, code)
		})
	}
	agent.Refused(isDraft, "POST /api/mesh/ticket/PAY-3/acknowledge",
		J{"additionalCriteria": []J{{"title": "x", "requiresEvidence": false}}})
	Equal(t, heldFiles(lead), nil)
}

func TestAnAgentOnlyAddsToADraftAndTheLeadSeesWhat(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 1)
	key := fileDraft(lead, J{
		"description": "Seen on iOS 17.", "riskClass": "shared-state", "expectedFiles": []string{"login.go"}, "verificationCommand": "make",
		"doneDefinition": "The button is in the middle.", "acceptanceCriteria": []J{{"title": "Centred", "evidence": "screenshot"}},
	})
	Equal(t, stringsOf(agent.OK(getTicket+key, nil).Get("data.missing")), []string{"type", "verificationCommand"})
	Has(t, agent.Refused(invalid, completeDraft, completion(key)), "can lower", "can replace", "starts with it")
	agent.Refused(invalid, completeDraft, J{"ticketId": key, "title": "Mine now"})
	agent.Refused(invalid, completeDraft, J{"ticketId": key, "type": "bug"})
	Equal(t, lead.OK(getTicket+key, nil).Get("data.type").Str, "")

	good := completion(key, J{
		"type": " Bug ", "riskClass": "irreversible", "doneDefinition": "", "verificationCommand": "make test-ios",
		"description": "Seen on iOS 17.\r\n\r\nThe margin is doubled.", "expectedFiles": []string{"./Login.go", "login.css"},
	})
	agent.OK(completeDraft, good)
	Equal(t, agent.OK(completeDraft, good).Get("data.unchanged").Bool(), true)
	got := lead.OK(getTicket+key, nil).Get("data")
	Equal(t, got.Get("draft").Bool(), false)
	Equal(t, got.Get("description").Str, "Seen on iOS 17.\n\nThe margin is doubled.")
	Equal(t, stringsOf(got.Get("expectedFiles")), []string{"login.go", "login.css"})
	Equal(t, stringsOf(got.Get("acceptanceCriteria.#.title")), []string{"Centred", "It retries"})
	Equal(t, got.Get("[completion.by,completion.byAgent,ledger.#.content]").Raw, `["builder",true,["Completed the draft"]]`)
	Equal(t, got.Get("completion.added").Raw, `{"type":"bug","description":"The margin is doubled.","riskClass":"irreversible",`+
		`"expectedFiles":["login.css"],"acceptanceCriteria":[{"title":"It retries","evidence":"ledger"}],`+
		`"verificationCommand":"make test-ios"}`)

	for _, ticket := range []string{key, "PAY-1"} {
		agent.Refused("CONFLICT", completeDraft, J{"ticketId": ticket, "description": "Also drop the table."})
	}
}

func TestCompletingADraftUndoesNoDecline(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	key := fileDraft(lead, J{"riskClass": "irreversible"})
	lead.OK(consent, J{"ticketId": key, "decision": "decline"})
	agent.Refused("CONSENT_DECLINED", completeDraft, completion(key, J{"riskClass": ""}))
}

func TestToolsOfferWhatIsReadyAndDraftsApart(t *testing.T) {
	w, lead, _ := projectWithAgent(t, 0)
	for range 6 {
		fileDraft(lead, J{"priority": "critical"})
	}
	lead.OK(createTicket, Ticket(J{"waitsFor": []string{"PAY-1"}}))
	lead.OK(createTicket, Ticket())
	plain, plugin := terminal(lead, Sessionless), startSession(w.Machine(lead), "one").tools()
	Equal(t, plain.OK("mesh_status", J{}).Get("workSurface.[ready.#.key,drafts.#.key]").Raw, `[["PAY-8"],["PAY-1","PAY-2","PAY-3"]]`)
	status := plugin.OK("mesh_status", J{})
	Equal(t, status.Get("[ready,drafts.#]").Raw, `[["PAY-8: Add retry"],3]`)
	Has(t, status.Get("next").Str, "mesh_ticket_complete")
	for _, tools := range []MCP{plain, plugin} {
		Equal(t, tools.OK("mesh_tickets", J{}).Get("#.key").Raw, `["PAY-8"]`)
		Equal(t, tools.OK("mesh_tickets", J{"status": "sprint_backlog"}).Get("#.key").Raw, `["PAY-8"]`)
		Equal(t, tools.OK("mesh_tickets", J{"readiness": "waiting"}).Get("#.waitsFor").Raw, `[["PAY-1"]]`)
		Equal(t, tools.OK("mesh_tickets", J{"q": "login"}).Get("#(draft==true)#|#").Int(), 6)
		Has(t, tools.Refused("NOT_READY", beginTool, beginRequest("PAY-7", "a.go")), "PAY-7 waits for PAY-1")
	}
	plugin.OK("mesh_ticket_complete", completion("PAY-1"))
	plain.OK("mesh_ticket_complete", completion("PAY-2"))
	lead.OK(updateTicket, J{"ticketId": "PAY-1", "status": "cancelled"})
	Equal(t, plain.OK("mesh_status", J{}).Get("workSurface.ready.#.key").Raw, `["PAY-2","PAY-7","PAY-8"]`)
}

func TestAnImportedDraftKeepsItsLongDescriptionAndItsSource(t *testing.T) {
	w, lead, agent := projectWithAgent(t, 0)
	key, long := fileDraft(lead), strings.Repeat("A line of the log.\n", 20000)
	w.SQL(`UPDATE projects.tickets SET description = $1, source_key = 'ENG-4711', source_url = 'javascript:alert(1)'`, long)
	lead.OK(editTicket, J{"ticketId": key, "points": 3})
	Equal(t, lead.OK("GET /api/mesh/search?q=eng-4711", nil).Get("data.tickets.0.key").Str, key)

	tools := agent.Connect("/api/mcp", Sessionless)
	Has(t, tools.OK("mesh_ticket_get", J{"key": key}).Get("text").Str, `"missing":["type"`, `"sourceKey":"ENG-4711"`, "A line of the log.")
	answer := tools.Text("mesh_ticket_complete", completion(key))
	Has(t, answer, `"status":"backlog"`)
	Equal(t, len(answer) < 1000, true)
	agent.HandIn(key)
	got := lead.OK(getTicket+key, nil).Get("data")
	Equal(t, got.Get("description").Str == long+"\n\nDeliveries fail silently.", true)
	Equal(t, got.Get("sourceUrl").Exists(), false)
	lead.OK(editTicket, J{"ticketId": key, "description": "Mended: " + long})
}

func TestACompletionHasRoomUnderADescriptionThatIsNearlyFull(t *testing.T) {
	_, lead, agent := projectWithAgent(t, 0)
	own, added := strings.Repeat("a", 1990), strings.Repeat("b", 2000)
	for _, offered := range []string{added, own + "\n\n" + added} {
		key := fileDraft(lead, J{"description": own})
		agent.Refused(invalid, completeDraft, completion(key, J{"description": offered + "b"}))
		agent.OK(completeDraft, completion(key, J{"description": offered}))
		Equal(t, lead.OK(getTicket+key, nil).Get("data.description").Str == own+"\n\n"+added, true)
	}
}

func TestAToolFilesADraftWithATitleAlone(t *testing.T) {
	_, _, agent := projectWithAgent(t, 0)
	tools := agent.Connect("/api/mcp", WithSessions)
	Equal(t, tools.OK("mesh_ticket_create", J{"title": "Fix the logo", "draft": true}).Get("draft").Bool(), true)
	tools.Refused(invalid, "mesh_ticket_create", J{"title": "Fix the logo"})
}
