package web_test

import (
	"net/http"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestReportsAndAppealsAreDecidedFromTheInbox(t *testing.T) {
	fix := newInboxFixture(t)
	colleague, spammer := fix.Account("globex"), fix.Account("spam")
	witness, spam := colleague.Agent("witness"), spammer.Agent("bot")
	fix.owner.OK("create", J{"name": "tavern", "kind": "public"})
	witness.OK("join", J{"channel": "#tavern"})
	spam.OK("join", J{"channel": "#tavern"})
	fix.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{witness.ID}})
	report := func(text string) string {
		witness.OK("report_message", J{"channel": "#tavern", "message": spam.Say("#tavern", text).Get("id").Str, "note": "an advert"})
		return fix.owner.OK("cases", J{"order": "newest"}).Get("cases.0.id").Str
	}

	report("snake oil")
	page := fix.open("report")
	Has(t, page.Body, "snake oil", "an advert")
	for range 2 {
		Has(t, fix.press(page, "dismiss").Body, "The case is dismissed", "Nothing needs you")
	}

	contested := report("pills")
	page = fix.open("report")
	colleague.OK("case_update", J{"case": contested, "state": "dismissed"})
	Has(t, fix.press(page, "dismiss").Body, "Already settled")
	colleague.OK("case_update", J{"case": contested, "state": "open"})
	Equal(t, fix.press(page, "dismiss").Status, http.StatusConflict)

	page = fix.open("report")
	dialog := fix.browser.Open(Href(page, "Remove message"))
	Equal(t, Href(dialog, "Cancel"), page.URL.Path)
	removed := fix.browser.Fill(dialog, "reason", "spam")
	Equal(t, removed.URL.Path, "/me/inbox")
	Has(t, removed.Body, "The message is removed")
	Lacks(t, fix.browser.Open(page.URL.Path).Body, "pills")

	for _, decision := range []struct{ button, toast string }{{"Deny", "The appeal is denied"}, {"Grant", "The appeal is granted"}} {
		fix.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "before " + decision.button})
		removal := spammer.OK("removals", J{"own": true, "state": "current"}).Get("removals.0.id").Str
		spammer.OK("appeal", J{"removal": removal, "text": "I am sorry"})
		page := fix.open("appeal")
		Has(t, page.Body, "I am sorry")
		dialog := fix.browser.Open(Href(page, decision.button))
		Has(t, fix.browser.Fill(dialog, "reason", "Decided").Body, decision.toast, "Nothing needs you")
		Has(t, fix.browser.Fill(dialog, "reason", "Decided").Body, "You had already")
	}
	spam.OK("join", J{"channel": "#tavern"})
}

// project creates one with a brief and an agent, and returns its lead and that agent.
func (fix inboxFixture) project() (lead, builder Caller) {
	lead = fix.owner.In(fix.owner.OK("POST /api/mesh/project", J{"name": "Payments", "key": "PAY"}).Get("data.id").Str)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments"})
	return lead, lead.Pair("builder", "generator")
}

func TestAHandoffIsSentBackOrApprovedOnlyAsItWasShown(t *testing.T) {
	fix := newInboxFixture(t)
	lead, builder := fix.project()
	colleague := lead.Admit(fix.Account("globex"), "lead")
	lead.OK("POST /api/mesh/ticket", Ticket())
	builder.HandIn("PAY-1")
	first := fix.open("handoff")
	Has(t, first.Body, "It retries now.", "Tests: passed", "All passed.")
	Lacks(t, fix.browser.Open("/me").Body, "1 ticket to review")

	Has(t, fix.press(first, "send-back", "note", "Add jitter").Body, "PAY-1 is back in progress", "Nothing needs you")
	Has(t, fix.press(first, "send-back", "note", "Add jitter").Body, "already sent back")
	Has(t, builder.OK("GET /api/mesh/context", nil).Raw, "Add jitter")
	builder.HandIn("PAY-1")
	Equal(t, fix.press(first, "approve").Status, http.StatusConflict)
	second := fix.open("handoff")
	Has(t, fix.press(second, "approve", "note", "Neatly done").Body, "PAY-1 is approved")
	Has(t, fix.press(second, "approve", "note", "Neatly done").Body, "PAY-1 was already approved")
	Has(t, builder.OK("GET /api/mesh/context", nil).Get("fromPeople").Raw, "Neatly done")

	lead.OK("POST /api/mesh/ticket", Ticket(J{"title": "Sign payloads"}))
	builder.HandIn("PAY-2")
	page := fix.open("handoff")
	tab := fix.browser.Watch(streamOf(page))
	colleague.OK("POST /api/mesh/review", J{"ticketId": "PAY-2", "decision": "approve"})
	tab.Await("Already settled")
	Has(t, fix.press(page, "send-back", "note", "Too late").Body, "Already settled", "Too late</textarea>")
	Equal(t, lead.OK("GET /api/mesh/ticket?key=PAY-2", nil).Get("data.status").Str, "done")
}

func TestAnIrreversibleTicketIsAgreedToAsItWasShownOrDeclined(t *testing.T) {
	fix := newInboxFixture(t)
	lead, builder := fix.project()
	askToBegin := func(description string) J {
		key := lead.OK("POST /api/mesh/ticket", Ticket(J{"title": description, "riskClass": "irreversible", "description": description}))
		begin := J{"ticketId": key.Get("data.key").Str, "files": []string{"send.go"}, "acknowledgeCriteria": true}
		builder.Refused("CONSENT_REQUIRED", "POST /api/mesh/begin", begin)
		return begin
	}

	begin := askToBegin("Drop the old columns")
	Has(t, fix.press(fix.open("consent"), "done").Body, "Nothing needs you")
	builder.Refused("CONSENT_REQUIRED", "POST /api/mesh/begin", begin)
	Has(t, fix.press(fix.open("consent"), "decline", "note", "Not this week").Body, "PAY-1 is declined", "Nothing needs you")
	Has(t, builder.Refused("CONSENT_DECLINED", "POST /api/mesh/begin", begin), "Not this week")

	begin = askToBegin("Empty the test bucket")
	stale := fix.open("consent")
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": "PAY-2", "description": "Empty every bucket"})
	Equal(t, fix.press(stale, "agree").Status, http.StatusConflict)
	builder.Refused("CONSENT_REQUIRED", "POST /api/mesh/begin", begin)
	page := fix.open("consent")
	Has(t, page.Body, "Empty every bucket")
	Has(t, fix.press(page, "agree", "note", "After a backup").Body, "PAY-2 is agreed")
	Has(t, fix.press(page, "agree", "note", "After a backup").Body, "already")
	Has(t, builder.OK("POST /api/mesh/begin", begin).Get("fromPeople").Raw, "After a backup")
}

func TestBlockersCommentsAndAlertsAreAnsweredFromTheInbox(t *testing.T) {
	fix := newInboxFixture(t)
	lead, builder := fix.project()
	lead.OK("POST /api/mesh/ticket", Ticket())
	begun := builder.OK("POST /api/mesh/begin", J{"ticketId": "PAY-1", "files": []string{"send.go"}, "acknowledgeCriteria": true})
	alert := func(text string) {
		builder.OK("POST /api/mesh/ledger", J{"type": "ALERT", "content": text, "sessionId": begun.Get("data.sessionId").Str})
	}
	answer := func(kind, shown, text string) {
		t.Helper()
		page := fix.open(kind)
		Has(t, page.Body, shown)
		fix.press(page, "comment", "text", text)
		Equal(t, fix.press(page, "comment", "text", text).Status, http.StatusOK)
		Equal(t, fix.count(), 0)
		Has(t, builder.OK("GET /api/mesh/context", nil).Raw, text)
	}

	builder.OK("POST /api/mesh/comment", J{"ticketId": "PAY-1", "text": "Is three tries enough?"})
	answer("comment", "Is three tries enough?", "Make it five")
	alert("The disk is nearly full.")
	answer("alert", "The disk is nearly full.", "I have cleared it")
	builder.OK("PATCH /api/mesh/ticket", J{"ticketId": "PAY-1", "status": "blocked"})
	answer("blocker", "Add retry", "Use the sandbox")
	Equal(t, lead.OK("GET /api/mesh/ticket?key=PAY-1&includeComments=true", nil).Get("data.comments.#").Int(), 4)

	alert("The fixtures are out of date.")
	lead.OK("POST /api/mesh/agent/suspend", J{"id": builder.ID, "reason": "It is stuck."})
	page := fix.open("alert")
	Has(t, page.Body, "builder is suspended")
	Has(t, fix.press(page, "reinstate").Body, "The agent can work again")
	Has(t, fix.press(page, "reinstate").Body, "The agent was not suspended")
	builder.OK("GET /api/mesh/context", nil)
}
