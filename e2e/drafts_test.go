package e2e_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/meshdeck/meshdeck/e2e/chrome"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func newProject(owner Caller) (lead Caller, path string) {
	id := owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	lead = owner.In(id)
	lead.OK("PATCH /api/mesh/brief", J{"scope": "Payments", "context": "one\n\n\ntwo"})
	return lead, "/projects/" + id
}

// focus puts the caret at the end of the first match of selector.
func (p tab) focus(selector string) {
	p.t.Helper()
	element := `document.querySelector(` + strconv.Quote(selector) + `)`
	p.until(element)
	p.eval(`((e) => (e.focus(), e.setSelectionRange(e.value.length, e.value.length), true))(` + element + `)`)
}

func TestAFieldTypedOfflineOutlivesAnotherTypedOnline(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	_, project := newProject(owner)
	p.open(project + "/brief")
	p.setNetwork(latency, true)
	p.fill("Goals", "offline")
	p.click("Save brief")
	p.sees("Meshdeck did not answer")
	p.setNetwork(latency, false)
	p.fill("Stack", "online")
	p.sees("Your draft is kept. Agents")
	p.until(`!sessionStorage.length`)
	p.reload()
	p.holds("Goals", "offline")
	p.holds("Stack", "online")

	// Undoing an edit is a change to the draft too.
	p.fill("Stack", "")
	p.sees("Your draft is kept. Agents")
	p.reload()
	p.holds("Stack", "")
	p.holds("Goals", "offline")
}

func TestAskingAboutDiscardingADraftDoesNotDiscardIt(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	_, project := newProject(owner)
	p.open(project + "/brief")
	// Another editor's draft of the same field keeps this one from reaching the server.
	p.eval(`fetch(location.pathname + "/draft",
		{method: "POST", body: new URLSearchParams({goals: "theirs", "base.goals": 1})}).then(() => true)`)
	p.fill("Goals", "mine")
	p.sees("kept in this tab only")
	p.openDialog("Discard draft")
	p.click("Cancel")
	p.reload()
	p.holds("Goals", "mine")
}

func TestTheEditOfOneConflictAmongTwoIsInTheDraft(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	lead, project := newProject(owner)
	Check(t, p.Look(390, "light"))
	p.open(project + "/brief")
	p.fill("Context", "1\n\n\n2")
	lead.OK("PATCH /api/mesh/brief", J{"context": "uno\n\n\ndos"})
	p.click("Save brief")
	p.until(`(({top}) => top > 0 && top < innerHeight)(document.querySelector(".conflict")?.getBoundingClientRect())`)
	p.focus(".conflict textarea")
	p.press(" and uno")
	p.sees("Your draft is kept. Agents")
	p.until(`!sessionStorage.length`)
	p.reload()
	p.until(`[...document.querySelectorAll(".conflict textarea")].map((box) => box.value).join() === "1 and uno,2"`)
}

func TestADraftKeepsTheVersionThatItBeganFrom(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	lead, project := newProject(owner)
	key := lead.OK("POST /api/mesh/ticket", Ticket()).Get("data.key").Str
	p.open(project + "/tickets/" + key + "/edit")
	p.focus(`[name="criterion-1-title"]`)
	p.press("Mine holds")
	theirs := []J{{"title": "Theirs holds", "evidence": "ledger"}}
	lead.OK("PATCH /api/mesh/ticket/content", J{"ticketId": key, "title": "A colleague's title", "acceptanceCriteria": theirs})
	p.reload()
	p.sees("This is what you had typed")
	p.holds("Title", "A colleague's title")
	p.click("Save ticket")
	p.sees("Someone else has saved this meanwhile", "Theirs holds")
	p.reload()
	p.click("Save ticket")
	p.sees("Someone else has saved this meanwhile", "Theirs holds")
	Has(t, lead.OK("GET /api/mesh/ticket?key="+key, nil).Raw, "Theirs holds")
	p.follow("Save ticket")
	p.sees("A colleague's title", "Mine holds")
	p.until(`!sessionStorage.length`)
}

func TestTypingGoesOnWhileASaveIsOnItsWay(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	_, project := newProject(owner)
	p.open(project + "/brief")
	p.fill("Goals", "one")
	p.sees("Your draft is kept. Agents")
	p.setNetwork(400*time.Millisecond, false)
	p.click("Save brief")
	p.focus("#field-goals")
	p.press(" and then two")
	p.sees("Saved as version 2")
	p.holds("Goals", "one and then two")
}

func TestLosingARoleOrAProjectChangesItsOpenPageAndKeepsTheDraft(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	lead, project := newProject(owner)
	other, _ := s.account("initech")
	colleague, me := lead.Admit(other, "lead"), lead.OK("GET /api/mesh/member", nil).Get(`data.members.#(name=="acme").id`).Str
	p.open(project + "/brief")
	p.fill("Scope", "half a thou")
	colleague.OK("PATCH /api/mesh/member", J{"id": me, "role": "member"})
	p.sees("only a lead edits its brief")
	p.until(`document.querySelector("#draft-scope")?.textContent.includes("half a thou")`)

	p.open(project + "/tickets/new")
	colleague.OK("POST /api/mesh/member/remove", J{"id": me})
	p.sees("No longer available")
	p.stopsSeeing("Payments")
	p.checkAccessibility("a page whose access has ended")
}

func TestADialogsDraftOutlivesAReloadACancelAndANewSignIn(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	const queue = `document.querySelector("dialog [name=queue]")?.checked`
	p.open("/me/agents/" + bot.ID)
	p.openDialog("Edit")
	p.eval(`document.querySelectorAll("dialog details").forEach((fold) => (fold.open = true)),
		document.querySelector("dialog [name=queue]").focus(), true`)
	p.press(" ")
	p.reload()
	p.openDialog("Edit")
	p.until(queue + " === false")
	p.click("Discard it")
	p.until(queue + " === true && !sessionStorage.length")
	p.fill("Title", "Kept")
	p.click("Cancel")
	p.openDialog("Edit")
	p.holds("Title", "Kept")

	s.signIn(s.command("account", "link", "acme"))
	p.sees("Your sign-in has ended")
	Lacks(t, p.eval(pageHTML), "acme", "Kept")
	p.follow("Sign in again")
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.follow("Sign in")
	p.holds("Title", "Kept")
	p.click("Save changes")
	p.sees("Saved acme/bot")
}

func TestAReasonBelongsToOneActOnOneCase(t *testing.T) {
	t.Parallel()
	_, _, p := queueWith(t, "first", "second")
	p.press("aabuse")
	p.click("A day")
	p.press(kb.Escape)
	p.pressForDialog("m")
	p.holds("Reason", "")
	p.press(kb.Escape)
	p.pressAndLeave("j")
	p.pressForDialog("a")
	p.holds("Reason", "")
	Equal(t, evalAs[bool](p, chrome.Field("A day")+".checked"), evalAs[bool](p, chrome.Field("A day")+".defaultChecked"))
	p.press(kb.Escape)
	p.pressAndLeave("k")
	p.pressForDialog("a")
	p.holds("Reason", "abuse")
	Equal(t, evalAs[bool](p, chrome.Field("A day")+".checked"), true)
}

func TestARotationCarriesOnAfterAReload(t *testing.T) {
	t.Parallel()
	for name, scriptsOff := range map[string]bool{"with scripts": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			_, owner, p := signedIn(t)
			owner.Agent("bot")
			_, err := chromedp.Call(p.Context, emulation.SetScriptExecutionDisabled,
				emulation.SetScriptExecutionDisabledParams{Value: scriptsOff})
			Check(t, err)
			Check(t, p.Do(chromedp.Navigate(p.origin+"/me/keys")))
			p.follow("Rotate")
			p.click("Create key")
			owner.With(p.secret()).OK("read", nil)
			p.reload()
			p.sees("It has been created", "The new key works", "End the old key")
			Equal(t, owner.OK("keys", nil).Get("total").Int(), 2)
		})
	}
}
