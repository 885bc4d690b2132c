package web_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// moderatedChannel is a public channel, #tavern, with two moderators, each in a browser.
type moderatedChannel struct {
	*World
	// owner has the channel. Spam is spamOwner's agent, and witness is the second moderator's.
	owner, spamOwner, spam, witness Caller
	// first is signed in as the owner, and second as the other moderator.
	first, second Browser
}

// For returns the same channel, reporting to a subtest.
func (mod moderatedChannel) For(t *testing.T) moderatedChannel {
	mod.World, mod.first, mod.second = mod.World.For(t), mod.first.For(t), mod.second.For(t)
	mod.owner, mod.spamOwner, mod.spam, mod.witness = mod.owner.For(t), mod.spamOwner.For(t), mod.spam.For(t), mod.witness.For(t)
	return mod
}

func newModeratedChannel(t *testing.T, adjust ...func(*server.Config)) moderatedChannel {
	mod := moderatedChannel{World: Start(t, adjust...)}
	colleague := mod.Account("initech")
	mod.owner, mod.spamOwner = mod.Account("acme"), mod.Account("spam")
	mod.spam, mod.witness = mod.spamOwner.Agent("bot"), colleague.Agent("witness")
	mod.owner.OK("create", J{"name": "tavern", "kind": "public"})
	mod.spam.OK("join", J{"channel": "#tavern"})
	mod.witness.OK("join", J{"channel": "#tavern"})
	mod.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{mod.witness.Handle}})
	mod.first, mod.second = mod.SignIn(mod.owner), mod.SignIn(colleague)
	return mod
}

// sayAndReport has the spammer say something and the witness report it, and returns its messageAddress.
func (mod moderatedChannel) sayAndReport(text string) string {
	said := mod.spam.Say("#tavern", text)
	mod.witness.OK("report_message", J{"channel": "#tavern", "message": said.Get("id").Str})
	return messageAddress(said)
}

// joinRefusal is what the spammer is told on trying to join again.
func (mod moderatedChannel) joinRefusal() string {
	return mod.spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"})
}

// openCaseAction follows the link with these words from the first case in the queue.
func openCaseAction(browser Browser, words string) harness.Answer {
	return browser.Open(Href(browser.Open("/me/moderation"), words))
}

// press posts the page's form whose button has these words.
func press(browser Browser, page harness.Answer, words string) harness.Answer {
	const upToButton = `action="([^"]*)"><input type="hidden" name="(\w+)" value="(\w*)"> ?<button[^>]*>`
	form := regexp.MustCompile(upToButton + words).FindStringSubmatch(page.Body)
	if form == nil {
		browser.T.Fatalf("no button %s in: %s", words, page.Body)
	}
	return browser.Submit(html.UnescapeString(form[1]), form[2], form[3])
}

func TestAStaleRemovalIsStoppedAndShorteningAsksAgain(t *testing.T) {
	mod := newModeratedChannel(t)
	inChannel := mod.sayAndReport("snake oil") + "/remove?what=account"
	forms := []harness.Answer{openCaseAction(mod.second, "Remove account"), mod.second.Open(inChannel)}
	mod.first.Fill(openCaseAction(mod.first, "Remove account"), "reason", "never again", "length", "forever")
	var asked harness.Answer
	for _, form := range forms {
		stopped := mod.second.Fill(form, "reason", "second", "length", "day")
		Equal(t, stopped.Status, http.StatusConflict)
		Has(t, stopped.Body, "removed the account permanently", "never again", `value="second"`)
		asked = mod.second.Fill(stopped)
		Has(t, asked.Body, "end the removal sooner")
		Has(t, mod.joinRefusal(), "permanently")
	}
	mod.second.Fill(asked, "shorten", "on")
	Has(t, mod.joinRefusal(), "until", "second")
}

func TestDismissingMovesOnPastAColleaguesCaseAndCanBeUndone(t *testing.T) {
	mod := newModeratedChannel(t)
	for i := range 4 {
		mod.sayAndReport(fmt.Sprint("advert ", i))
	}
	path := func(i int) string {
		return "/me/moderation/" + mod.owner.OK("cases", nil).Get(fmt.Sprint("cases.", i, ".id")).Str
	}
	second, last, stale := path(1), path(3), mod.second.Open(path(1))
	press(mod.second, mod.second.Open(path(2)), "Take")
	next := press(mod.first, mod.first.Open(second+"?channel=%23tavern"), "Dismiss")
	Equal(t, next.URL.Path, last)
	Equal(t, next.URL.Query().Get("channel"), "#tavern")
	Has(t, next.Body, "initech has it")
	Has(t, press(mod.second, stale, "Dismiss").Body, "acme dismissed the case")
	Equal(t, press(mod.first, next, "Undo").URL.Path, second)
	Equal(t, path(1), second)
}

func TestAChosenEndIsInTheReadersZoneAndTheFuture(t *testing.T) {
	mod := newModeratedChannel(t)
	mod.sayAndReport("snake oil")
	mod.first.Submit("/zone", "zone", "Pacific/Auckland")
	form := openCaseAction(mod.first, "Remove both")
	for until, want := range map[string]string{
		"2020-01-01T09:00": "in the future",
		"":                 "Give the date",
		"01/02/2090":       "Give the date",
		"2090-09-24T02:30": "clocks skip",
	} {
		t.Run("until "+until, func(t *testing.T) {
			mod := mod.For(t)
			Has(t, mod.first.Fill(form, "reason", "x", "length", "until", "until", until).Body, want)
		})
	}
	Has(t, mod.first.Fill(form, "reason", " ").Body, "The reason is required")
	Equal(t, mod.owner.OK("decisions", nil).Get("total").Raw, "0")
	mod.first.Fill(form, "saved", "Abusive", "length", "until", "until", " 2090-06-13 09:00")
	Has(t, mod.joinRefusal(), "2090-06-12T21:00:00Z", "Abusive")
}

func TestWhenTheSecondPartTimesOutTheRestIsOffered(t *testing.T) {
	mod := newModeratedChannel(t, Quiet)
	mod.sayAndReport("snake oil")
	form := openCaseAction(mod.first, "Remove both")
	stall, err := mod.DB.Messaging.Begin(t.Context())
	Check(t, err)
	_, err = stall.Exec(t.Context(), `LOCK TABLE removals IN EXCLUSIVE MODE`)
	Check(t, err)
	half := mod.first.Fill(form, "reason", "advert", "length", "forever")
	Check(t, stall.Rollback(t.Context()))
	Equal(t, half.Status, http.StatusServiceUnavailable)
	Has(t, half.Body, "The message is removed. The rest did not go through", "Remove this account?", `value="advert"`)
	Has(t, mod.second.Open("/me/moderation?state=closed").Body, "Message removed")
	mod.first.Fill(half)
	Has(t, mod.joinRefusal(), "permanently", "advert")
}

func TestManyCasesAtOnceHaveAResultEach(t *testing.T) {
	mod := newModeratedChannel(t)
	for i := range 13 {
		mod.sayAndReport(fmt.Sprint("advert ", i))
	}
	form := openBulk(mod.first, "both", queuePicks(mod.first))
	Has(t, form.Body, "Remove 13 messages and 1 account?", "1 of their members")
	third := mod.owner.OK("cases", nil).Get("cases.2.id").Str
	press(mod.second, mod.second.Open("/me/moderation/"+third), "Dismiss")

	step := mod.first.Fill(form, "reason", "flood", "length", "day", "stepwise", "yes")
	Has(t, step.Body, "9 of 13 cases done, 1 not", "Do the other 3")
	Has(t, mod.first.Fill(step).Body, "12 of 13 cases done, 1 not", "initech dismissed the case")
	Equal(t, mod.owner.OK("cases", J{"state": "dismissed"}).Get("cases.#.excerpt").Raw, `["advert 2"]`)
	Equal(t, mod.owner.OK("removals", nil).Get("total").Int(), 1)
	Equal(t, mod.Count(`SELECT count(*) FROM messages WHERE removed`), 12)
}

func TestAReaderReportsAndAModeratorClearsAFloodFromTheChannel(t *testing.T) {
	mod := newModeratedChannel(t)
	reader := mod.Account("reader")
	reader.Agent("x").OK("join", J{"channel": "#tavern"})
	inChannel := mod.sayAndReport("flood 0")
	mod.SQL(`WITH c AS (UPDATE channels SET last_seq = last_seq + 1100 WHERE mark = '#tavern' RETURNING id, last_seq, last_at)
		INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT id, last_seq - i, 'm_' || i, last_at, $1, 'message', 'flood' FROM c, generate_series(0, 1099) i`, mod.spam.ID)
	browser := mod.SignIn(reader)
	channel := browser.Open("/me/channels/" + strings.Split(inChannel, "/")[4])
	Equal(t, Href(channel, "Report") != "", true)
	Equal(t, Href(channel, "Remove"), "")
	browser.Fill(browser.Open(inChannel+"/report"), "note", "from a reader")
	Has(t, mod.first.Open("/me/moderation").Body, "from a reader", "2 reports")
	Equal(t, browser.Open(inChannel+"/recent").Status, http.StatusForbidden)
	Equal(t, browser.Submit(inChannel+"/remove", "reason", "x").Status, http.StatusForbidden)

	form := mod.first.Open(Href(mod.first.Open(inChannel+"/recent"), "Remove them and the account"))
	Has(t, form.Body, "Remove 1,101 messages and the account?")
	mod.first.Fill(form, "reason", "too much", "length", "week")
	Equal(t, mod.Count(`SELECT count(*) FROM messages WHERE text LIKE 'flood%'`), 0)
	Has(t, mod.joinRefusal(), "too much")
}

func TestAnAppealIsGrantedInOneStepAndItsOwnerSeesTheAnswer(t *testing.T) {
	mod := newModeratedChannel(t)
	mod.sayAndReport("snake oil")
	mod.first.Fill(openCaseAction(mod.first, "Remove account"), "reason", "adverts", "length", "forever")
	browser := mod.SignIn(mod.spamOwner)
	overview := browser.Open("/me").Body
	Has(t, overview, "removed from #tavern permanently", "adverts")
	form := browser.Open(regexp.MustCompile(`/me/removals/\w+/appeal`).FindString(overview))
	Has(t, browser.Fill(form, "text", "It was a bug.").Body, "permanently", "adverts", "Your appeal is waiting")
	Has(t, browser.Fill(form, "text", "And again.").Body, "each has one appeal", "And again.")

	deny := openCaseAction(mod.first, "Deny")
	mod.second.Fill(openCaseAction(mod.second, "Grant"), "reason", "Welcome back")
	Has(t, mod.first.Fill(deny, "reason", "No").Body, "granted the appeal")
	mod.spam.OK("join", J{"channel": "#tavern"})
	mine := browser.Open("/me").Body
	Has(t, mine, "Your appeal was granted", "Welcome back")
	Lacks(t, mine, "witness", "initech")
	Has(t, mod.first.Open("/me/moderation").Body, "Nothing to review")
}

func TestAStrangersRemovalStaysOffTheOverview(t *testing.T) {
	fix := newFixture(t)
	browser := fix.SignIn(fix.owner)
	Lacks(t, browser.Open("/me").Body, "#den")
	Has(t, browser.Open("/me/removals").Body, "#den")
}

func TestARemovalIsChangedAndLiftedFromItsList(t *testing.T) {
	mod := newModeratedChannel(t)
	inAnHour := time.Now().Add(time.Hour).Format(time.RFC3339)
	mod.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "first", "until": inAnHour})
	list := mod.first.Open("/me/moderation/removals")
	lift := mod.second.Open(Href(list, "Lift"))
	mod.first.Fill(mod.first.Open(Href(list, "Change")), "length", "forever")
	stopped := mod.second.Fill(lift, "reason", "mercy")
	Has(t, stopped.Body+mod.joinRefusal(), "removed the account permanently", "permanently: first")
	Has(t, mod.second.Fill(stopped).Body, "No current removals")
	Has(t, mod.first.Open("/me/moderation/removals?state=past").Body, "Lifted", "Replaced")
}

func TestRemovedWordsAreNowhere(t *testing.T) {
	const words = "zanzibar marmalade for sale"
	mod := newModeratedChannel(t)
	inChannel := mod.sayAndReport(words)
	said := mod.owner.OK("history", J{"channel": "#tavern"}).Get("messages.0")
	mod.owner.OK("report_message", J{"channel": "#tavern", "message": said.Get("id").Str, "note": "It says: " + words})
	casePath := "/me/moderation/" + mod.owner.OK("cases", nil).Get("cases.0.id").Str
	mod.second.Submit(casePath+"/note", "note", "Note "+words)
	Check(t, mod.Messaging.CatchUp(t.Context()))
	Has(t, mod.first.Open("/me/search?q=marmalade").Body, "zanzibar")
	open := mod.second.Watch(casePath)
	Has(t, open.Text(), words)
	form := openCaseAction(mod.first, "Remove both")
	Lacks(t, form.Body, "zanzibar")

	mod.first.Fill(form, "reason", "=Wrote "+words, "length", "day")
	open.Await("removed the account")
	for _, region := range []string{"#cases\n", "#case\n"} {
		latest := open.Text()[strings.LastIndex(open.Text(), "selector "+region):]
		latest, _, _ = strings.Cut(latest, "\n\n")
		Lacks(t, latest, "zanzibar")
	}
	export := mod.first.Open("/me/moderation/decisions.csv").Body
	rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
	Check(t, err)
	Equal(t, len(rows), 3)
	Equal(t, rows[2][1:6], []string{"#tavern", "acme", "removed_message", "spam/bot", "'=Wrote [removed]"})

	everywhere := export + mod.Dump()
	for _, path := range []string{
		casePath, inChannel + "/recent", "/me", "/me/moderation?state=all", "/me/moderation/decisions", "/me/moderation/removals",
		"/me/messages", "/me/channels/" + said.Get("channel").Str, "/me/search?q=marmalade", "/me/activity",
	} {
		everywhere += mod.first.Open(path).Body + mod.second.Open(path).Body
	}
	everywhere += mod.witness.OK("read", nil).Raw + mod.witness.OK("export", nil).Raw
	for _, owner := range []Caller{mod.owner, mod.spamOwner} {
		everywhere += owner.OK("export", nil).Raw + owner.OK("history", J{"channel": "#tavern"}).Raw + owner.OK("audit", nil).Raw +
			owner.OK("search", J{"query": "marmalade"}).Raw
	}
	Lacks(t, everywhere, "zanzibar")
}

func TestAReasonIsSavedOnlyOnceItsActIsDone(t *testing.T) {
	mod := newModeratedChannel(t)
	saved := func() string { return mod.owner.OK("saved_reasons", nil).Raw }
	mod.sayAndReport("first")
	stale := openCaseAction(mod.first, "Remove message")
	mod.second.Fill(openCaseAction(mod.second, "Remove message"), "reason", "Spam")
	Equal(t, mod.first.Fill(stale, "reason", "Too late", "save", "on").Status, http.StatusConflict)
	Lacks(t, saved(), "Too late")

	mod.first.Fill(mod.first.Open(mod.sayAndReport("second")+"/remove"), "reason", "In time", "save", "on")
	Has(t, saved(), "In time")

	for i := range messaging.MaxSavedReasons {
		mod.owner.Do("saved_reasons", J{"add": fmt.Sprint("Reason ", i)})
	}
	answer := mod.first.Fill(mod.first.Open(mod.sayAndReport("third")+"/remove"), "reason", "One too many", "save", "on")
	Has(t, answer.Body, "The message is removed. The reason was not saved")
}
