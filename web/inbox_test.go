package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// inboxFixture is an owner in a browser, with an agent.
type inboxFixture struct {
	*World
	owner, agent Caller
	browser      Browser
}

func newInboxFixture(t *testing.T) inboxFixture {
	t.Parallel()
	w := Start(t)
	owner := w.Account("acme")
	return inboxFixture{World: w, owner: owner, agent: owner.Agent("bot"), browser: w.SignIn(owner)}
}

// ask has the agent ask its owner, and returns the address of the item.
func (fix inboxFixture) ask(text string) string {
	return "/me/inbox/question-" + fix.agent.OK("send", J{"text": text, "choices": []string{"Yes", "No"}}).Get("message.id").Str
}

// open opens the first item of a kind.
func (fix inboxFixture) open(kind string) harness.Answer {
	fix.T.Helper()
	fix.CatchUp()
	item := fix.owner.OK("inbox", nil).Get(`items.#(kind=="` + kind + `").id`).Str
	if item == "" {
		fix.T.Fatalf("the inbox has no %s", kind)
	}
	return fix.browser.Open("/me/inbox/" + item)
}

// press sends the page's first form for an action, with some values changed.
func (fix inboxFixture) press(page harness.Answer, action string, pairs ...string) harness.Answer {
	fix.T.Helper()
	for _, form := range Forms(page) {
		if strings.HasSuffix(form.Action, "what="+action) {
			for i := 0; i < len(pairs); i += 2 {
				form = form.With(pairs[i], pairs[i+1])
			}
			return fix.browser.Press(form)
		}
	}
	fix.T.Fatalf("nothing offers to %s in: %s", action, pageText(page))
	return page
}

func (fix inboxFixture) count() int64 { return fix.owner.OK("summary", nil).Get("inbox").Int() }

var titlePattern = regexp.MustCompile(`<title>(.*?)</title>`)

func titleOf(page harness.Answer) string { return titlePattern.FindStringSubmatch(page.Body)[1] }

func TestEveryPageCountsTheInboxAndTheOverviewListsIt(t *testing.T) {
	fix := newInboxFixture(t)
	Has(t, fix.browser.Open("/me/inbox").Body, "Nothing needs you", `data-inbox-count="0"`, "/me/settings/alerts")
	Equal(t, titleOf(fix.browser.Open("/me/keys")), "Keys · Meshdeck")
	keys, list := fix.browser.Watch("/me/keys"), fix.browser.Watch("/me/inbox")

	fix.ask("May I drop this table?")
	keys.Await(`data-inbox-count="1"`)
	list.Await("May I drop this table?")
	Equal(t, titleOf(fix.browser.Open("/me/keys")), "(1) Keys · Meshdeck")
	Has(t, fix.browser.Open("/live/counts").Body, `data-inbox-count="1"`)
	Has(t, fix.browser.Open("/me/jump?q=inbox").Body, "What needs you")
	overview := fix.browser.Open("/me").Body
	Has(t, overview, "May I drop this table?")
	Lacks(t, overview, "Nothing needs you")

	fix.SQL(`
		INSERT INTO common.inbox_items (account_id, kind, subject, scope, alert_due)
		SELECT $1, 'report', i, '', NULL FROM generate_series(1, 99) i`, fix.owner.ID)
	Equal(t, titleOf(fix.browser.Open("/projects")), "(99+) Projects · Meshdeck")
	Has(t, fix.browser.Open("/me").Body, "See all 99+ in your inbox")
}

func TestDoneAndSnoozeLeadOnAndCanBeUndone(t *testing.T) {
	fix := newInboxFixture(t)
	last, middle, first := fix.ask("Third?"), fix.ask("Second?"), fix.ask("First?")
	page := fix.browser.Open(middle)

	stranger := fix.SignIn(fix.Account("globex"))
	Has(t, stranger.Submit(middle+"?what=done").Body, "or is settled")
	Equal(t, fix.count(), 3)

	done := fix.press(page, "done")
	Equal(t, done.URL.Path, last)
	Has(t, done.Body, "Marked as done")
	Has(t, fix.press(page, "done").Body, "That was already done")
	Lacks(t, fix.browser.Open("/me/inbox").Body, "Second?")
	Has(t, fix.browser.Open("/me/inbox?state=done").Body, "Second?")
	Equal(t, fix.press(done, "open").URL.Path, middle)
	Equal(t, fix.count(), 3)

	fix.browser.Fill(fix.browser.Open("/me/settings/zone"), "zone", "Asia/Tokyo")
	Has(t, alertsOf(fix.press(fix.browser.Open(last), "snooze", "when", "never").Body), "Choose another")
	snoozed := fix.press(fix.browser.Open(last), "snooze", "when", "tomorrow")
	Equal(t, snoozed.URL.Path, middle)
	Has(t, snoozed.Body, "Snoozed until")
	until := fix.owner.OK("inbox", J{"state": "snoozed"}).Get("items.0.snoozed_until").Time()
	Equal(t, until.UTC().Format(time.TimeOnly), "00:00:00")
	Has(t, fix.browser.Open("/me/inbox?state=snoozed").Body, "Third?", "09:00")
	fix.press(fix.browser.Open(last+"?state=snoozed"), "open")
	Equal(t, fix.count(), 3)

	Equal(t, fix.browser.Open("/me/inbox/nonsense").Status, http.StatusNotFound)
	Equal(t, fix.browser.Submit(first+"?what=nonsense").Status, http.StatusNotFound)
}

func TestAMessageAndAMentionAreRepliedToAndNewsIsNotSetAsideUnseen(t *testing.T) {
	fix := newInboxFixture(t)
	fix.agent.Say("acme", "The build is red")
	stale := fix.open("message")
	fix.agent.Say("acme", "It is green again")
	page := fix.open("message")
	Has(t, page.Body, "The build is red", "It is green again")
	Has(t, fix.press(stale, "done").Body, "This has news since you saw it", "It is green again")
	Equal(t, fix.count(), 1)

	for range 2 {
		Has(t, fix.press(page, "reply", "text", "Thank you").Body, "Sent", "Nothing needs you")
	}
	Equal(t, fix.agent.OK("read", J{"ack": true}).Get("messages.#.text").Raw, `["Thank you"]`)

	fix.owner.OK("create", J{"name": "plans"})
	fix.agent.OK("join", J{"channel": "acme/#plans"})
	mention := fix.agent.Say("acme/#plans", "@acme which day?")
	Has(t, fix.press(fix.open("mention"), "reply", "text", "Thursday").Body, "Nothing needs you")
	Equal(t, fix.agent.OK("read", nil).Get(`messages.#(text=="Thursday").reply_to`).Str, mention.Get("id").Str)

	fix.agent.Say("acme/#plans", "@acme noted")
	page = fix.open("mention")
	Has(t, fix.press(page, "read").Body, "Marked as read", "Nothing needs you")
	Has(t, fix.press(page, "read").Body, "It was read already")
}

func TestAQuestionIsAnsweredOnceAndALateAnswerKeepsItsText(t *testing.T) {
	fix := newInboxFixture(t)
	next, address := fix.ask("Which region?"), fix.ask("May I drop this table?")
	page := fix.browser.Open(address)
	tab := fix.browser.Watch(streamOf(page))

	for range 2 {
		answered := fix.press(page, "choose")
		Equal(t, answered.URL.Path, next)
		Has(t, answered.Body, "Your answer is sent")
	}
	Equal(t, fix.agent.OK("read", J{"ack": true}).Get("messages.#.text").Raw, `["Yes"]`)
	tab.Await("Already settled")
	Lacks(t, tab.Text(), "<textarea")

	late := fix.press(page, "reply", "text", "Wait for me")
	Equal(t, late.Status, http.StatusConflict)
	Has(t, late.Body, "Wait for me</textarea>")
	Has(t, alertsOf(late.Body), "already", "Yes")
	settled := fix.browser.Open(address)
	Equal(t, settled.Status, http.StatusOK)
	Equal(t, Href(settled, "Go to the next item"), next)

	fix.press(fix.browser.Open(next), "reply", "text", "Neither")
	Equal(t, fix.agent.OK("read", nil).Get("messages.#.text").Raw, `["Neither"]`)
	Equal(t, fix.count(), 0)
}

func TestAReplyToAMessageAnswersNoQuestionAndPassesOverNothingNewer(t *testing.T) {
	fix := newInboxFixture(t)
	message := fix.agent.Say("acme", "Shall I send the report?")
	page := fix.open("message")
	fix.ask("May I drop this table?")
	fix.agent.Say("acme", "The backup failed")
	fix.press(page, "reply", "text", "Yes")
	Equal(t, fix.agent.OK("read", nil).Get("messages.0.reply_to").Str, message.Get("id").Str)
	fix.CatchUp()
	Equal(t, fix.owner.OK("inbox", nil).Get("items.#.text").Raw, `["May I drop this table?","The backup failed"]`)
}

func TestAQuestionShowsWhatElseIsUnreadAndOnlyThatIsReadByAnswering(t *testing.T) {
	fix := newInboxFixture(t)
	fix.agent.Say("acme", "The backup failed")
	fix.ask("May I drop this table?")
	fix.agent.Say("acme", "It is in use")
	page := fix.open("question")
	_, pane, _ := strings.Cut(page.Body, "It also wrote")
	Has(t, pane, "The backup failed", "It is in use")
	fix.agent.Say("acme", "It is the only copy")

	fix.press(page, "choose", "text", " but only after a backup\r\n")
	Equal(t, fix.agent.OK("read", nil).Get("messages.0.text").Str, "Yes\n\nbut only after a backup")
	fix.CatchUp()
	Equal(t, fix.owner.OK("inbox", nil).Get("items.#.[count,text]").Raw, `[[1,"It is the only copy"]]`)

	fix.ask("Shall I copy it?")
	Has(t, fix.press(fix.open("question"), "choose").Body, "Nothing needs you")
	Equal(t, fix.owner.OK("conversations", nil).Get("conversations.0.unread").Int(), 0)
}

func TestAPermissionIsShownWholeAndAllowedOrDenied(t *testing.T) {
	fix := newInboxFixture(t)
	machine := fix.Machine(fix.owner)
	reported := machine.Report("one", "waiting")
	fix.Listen(reported)
	Has(t, fix.open("waiting").Body, "Go to its terminal", "Claude Code", "shop")

	command := "echo '**<b>' " + strings.Repeat("x", 300) + "\nrm -rf build"
	ask := func(id string) J {
		in := J{"session": reported.Get("id").Str, "client_id": id, "tool": "Bash", "text": command, "folder": "/src/shop"}
		return J{"approval": machine.OK("approval_ask", in).Get("id").Str}
	}
	first := ask("first")
	page := fix.open("approval")
	Has(t, page.Body, "**&lt;b&gt;&#39; "+strings.Repeat("x", 300)+"\nrm -rf build", "/src/shop", "all 2 lines")
	Has(t, fix.press(page, "allow", "note", "Not as root").Body, "Not allowed yet", "Not as root</textarea>")
	Has(t, fix.press(page, "allow").Body, "Bash is allowed for acme/shop-main")
	Has(t, fix.press(page, "allow").Body, "Bash was already allowed")
	Equal(t, machine.OK("approval_wait", first).Get("decision").Str, "allow")
	machine.OK("approval_end", first)

	second := ask("second")
	Has(t, fix.press(page, "allow").Body, "already allowed")
	Equal(t, machine.OK("approval_wait", second).Get("decision").Str, "")
	Has(t, fix.press(fix.open("approval"), "deny", "note", "Not\r\nthat folder").Body, "Bash is denied")
	Equal(t, machine.OK("approval_wait", second).Get("reason").Str, "Not that folder")
}
