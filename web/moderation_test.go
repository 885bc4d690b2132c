package web_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

// addCases gives the estate a reported message, an answered appeal and a removal of its own, and names the wildcards of the moderator's routes.
func (e estate) addCases() {
	said := e.spam.Say("#tavern", "snake oil")
	e.agent.OK("report_message", J{"channel": "#tavern", "message": said.Get("id").Str, "note": "secret note"})
	e.ids["case"], e.ids["moderated channel"], e.ids["seq"] = e.owner.OK("cases", nil).Get("cases.0.id").Str, said.Get("channel").Str, said.Get("seq").Raw

	nuisance := e.Account("nuisance")
	nuisance.OK("create", J{"name": "den", "kind": "public"})
	nuisance.OK("remove_member", J{"channel": "#den", "participant": "acme", "reason": "a stranger's words"})
	e.ids["own removal"] = nuisance.OK("removals", nil).Get("removals.0.id").Str

	e.owner.OK("remove_member", J{"channel": "#tavern", "participant": "nuisance", "reason": "secret note"})
	e.ids["removal"] = e.owner.OK("removals", nil).Get("removals.0.id").Str
	e.ids["appeal"] = nuisance.OK("appeal", J{"removal": e.ids["removal"], "text": "sorry"}).Get("appeal.case").Str
	e.owner.OK("case_update", J{"case": e.ids["appeal"], "state": "dismissed", "reason": "no"})
}

// desk is a channel with two moderators, each in a browser.
type desk struct {
	*World
	owner, spamOwner, spam, witness Caller
	first, second                   Browser
}

func openDesk(t *testing.T, adjust ...func(*server.Config)) desk {
	d := desk{World: Start(t, adjust...)}
	colleague := d.Account("initech")
	d.owner, d.spamOwner = d.Account("acme"), d.Account("spam")
	d.spam, d.witness = d.spamOwner.Agent("bot"), colleague.Agent("witness")
	d.owner.OK("create", J{"name": "tavern", "kind": "public"})
	d.spam.OK("join", J{"channel": "#tavern"})
	d.witness.OK("join", J{"channel": "#tavern"})
	d.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{d.witness.Handle}})
	d.first, d.second = d.SignIn(d.owner), d.SignIn(colleague)
	return d
}

// flag reports a new message, and returns the start of the addresses of acts on it in its channel.
func (d desk) flag(text string) string {
	said := d.spam.Say("#tavern", text)
	d.witness.OK("report_message", J{"channel": "#tavern", "message": said.Get("id").Str})
	return "/me/moderation/in/" + said.Get("channel").Str + "/" + said.Get("seq").Raw
}

func (d desk) barred() string {
	return d.spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"})
}

func openAct(b Browser, words string) harness.Answer {
	return b.Open(Href(b.Open("/me/moderation"), words))
}

// press posts the page's form whose button has these words.
func press(b Browser, page harness.Answer, words string) harness.Answer {
	form := regexp.MustCompile(`action="([^"]*)"><input type="hidden" name="(\w+)" value="(\w*)"> ?<button[^>]*>` + words).FindStringSubmatch(page.Body)
	if form == nil {
		b.T.Fatalf("no button %s in: %s", words, page.Body)
	}
	return b.Submit(html.UnescapeString(form[1]), form[2], form[3])
}

func TestAStaleRemovalIsStoppedAndShorteningAsksAgain(t *testing.T) {
	d := openDesk(t)
	inChannel := d.flag("snake oil") + "/remove?what=account"
	forms := []harness.Answer{openAct(d.second, "Remove account"), d.second.Open(inChannel)}
	d.first.Fill(openAct(d.first, "Remove account"), "reason", "never again", "length", "forever")
	var asked harness.Answer
	for _, form := range forms {
		stopped := d.second.Fill(form, "reason", "second", "length", "day")
		OldEqual(t, stopped.Status, 409)
		Has(t, stopped.Body, "removed the account permanently", "never again", `value="second"`)
		asked = d.second.Fill(stopped)
		Has(t, asked.Body, "end the removal sooner")
		Has(t, d.barred(), "permanently")
	}
	d.second.Fill(asked, "shorten", "on")
	Has(t, d.barred(), "until", "second")
}

func TestDismissingMovesOnPastAColleaguesCaseAndCanBeUndone(t *testing.T) {
	d := openDesk(t)
	for i := range 4 {
		d.flag(fmt.Sprint("advert ", i))
	}
	path := func(i int) string {
		return "/me/moderation/" + d.owner.OK("cases", nil).Get(fmt.Sprint("cases.", i, ".id")).Str
	}
	second, last, stale := path(1), path(3), d.second.Open(path(1))
	press(d.second, d.second.Open(path(2)), "Take")
	next := press(d.first, d.first.Open(second+"?channel=%23tavern"), "Dismiss")
	OldEqual(t, []string{next.URL.Path, next.URL.Query().Get("channel")}, []string{last, "#tavern"})
	Has(t, next.Body, "initech has it")
	Has(t, press(d.second, stale, "Dismiss").Body, "acme dismissed the case")
	OldEqual(t, press(d.first, next, "Undo").URL.Path, second)
	OldEqual(t, path(1), second)
}

func TestAChosenEndIsInTheReadersZoneAndTheFuture(t *testing.T) {
	d := openDesk(t)
	d.flag("snake oil")
	d.first.Submit("/zone", "zone", "Pacific/Auckland")
	form := openAct(d.first, "Remove both")
	for until, want := range map[string]string{"2020-01-01T09:00": "in the future", "": "Give the date", "01/02/2090": "Give the date", "2090-09-24T02:30": "clocks skip"} {
		Has(t, d.first.Fill(form, "reason", "x", "length", "until", "until", until).Body, want)
	}
	Has(t, d.first.Fill(form, "reason", " ").Body, "The reason is required")
	OldEqual(t, d.owner.OK("decisions", nil).Get("total"), 0)
	d.first.Fill(form, "saved", "Abusive", "length", "until", "until", " 2090-06-13 09:00")
	Has(t, d.barred(), "2090-06-12T21:00:00Z", "Abusive")
}

func TestWhenTheSecondPartTimesOutTheRestIsOffered(t *testing.T) {
	d := openDesk(t, Quiet)
	d.flag("snake oil")
	form := openAct(d.first, "Remove both")
	stall, err := d.DB.Messaging.Begin(t.Context())
	Check(t, err)
	_, err = stall.Exec(t.Context(), `LOCK TABLE removals IN EXCLUSIVE MODE`)
	Check(t, err)
	half := d.first.Fill(form, "reason", "advert", "length", "forever")
	Check(t, stall.Rollback(t.Context()))
	OldEqual(t, half.Status, 504)
	Has(t, half.Body, "The message is removed. The rest did not go through", "Remove this account?", `value="advert"`)
	Has(t, d.second.Open("/me/moderation?state=closed").Body, "Message removed")
	d.first.Fill(half)
	Has(t, d.barred(), "permanently", "advert")
}

func TestManyCasesAtOnceHaveAResultEach(t *testing.T) {
	d := openDesk(t)
	for i := range 13 {
		d.flag(fmt.Sprint("advert ", i))
	}
	picks := url.Values{}
	for _, pick := range regexp.MustCompile(`name="pick"[^>]* value="([^"]*)"`).FindAllStringSubmatch(d.first.Open("/me/moderation").Body, -1) {
		picks.Add("pick", pick[1])
	}
	form := d.first.Open("/me/moderation/selected/both?" + picks.Encode())
	Has(t, form.Body, "Remove 13 messages and 1 account?", "1 of their agents")
	third := d.owner.OK("cases", nil).Get("cases.2.id").Str
	press(d.second, d.second.Open("/me/moderation/"+third), "Dismiss")

	step := d.first.Fill(form, "reason", "flood", "length", "day", "stepwise", "yes")
	Has(t, step.Body, "9 of 13 cases done, 1 not", "Do the other 3")
	Has(t, d.first.Fill(step).Body, "12 of 13 cases done, 1 not", "initech dismissed the case")
	OldEqual(t, d.owner.OK("cases", J{"state": "dismissed"}).Get("cases.#.excerpt").Raw, `["advert 2"]`)
	OldEqual(t, d.owner.OK("removals", nil).Get("total"), 1)
	OldEqual(t, d.Count(`SELECT count(*) FROM messages WHERE removed`), 12)
}

func TestAReaderReportsAndAModeratorClearsAFloodFromTheChannel(t *testing.T) {
	d := openDesk(t)
	reader := d.Account("reader")
	reader.Agent("x").OK("join", J{"channel": "#tavern"})
	acts := d.flag("flood 0")
	d.SQL(`WITH c AS (UPDATE channels SET last_seq = last_seq + 1100 WHERE mark = '#tavern' RETURNING id, last_seq, last_at)
		INSERT INTO messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT id, last_seq - i, 'm_' || i, last_at, $1, 'message', 'flood' FROM c, generate_series(0, 1099) i`, d.spam.ID)
	b := d.SignIn(reader)
	channel := b.Open("/me/channels/" + strings.Split(acts, "/")[4])
	OldEqual(t, []any{Href(channel, "Report") != "", Href(channel, "Remove")}, []any{true, ""})
	b.Fill(b.Open(acts+"/report"), "note", "from a reader")
	Has(t, d.first.Open("/me/moderation").Body, "from a reader", "2 reports")
	OldEqual(t, []int{b.Open(acts + "/recent").Status, b.Submit(acts+"/remove", "reason", "x").Status}, []int{403, 403})

	form := d.first.Open(Href(d.first.Open(acts+"/recent"), "Remove them and the account"))
	Has(t, form.Body, "Remove 1,101 messages and the account?")
	d.first.Fill(form, "reason", "too much", "length", "week")
	OldEqual(t, d.Count(`SELECT count(*) FROM messages WHERE text LIKE 'flood%'`), 0)
	Has(t, d.barred(), "too much")
}

func TestAnAppealIsGrantedInOneStepAndItsOwnerSeesTheAnswer(t *testing.T) {
	d := openDesk(t)
	d.flag("snake oil")
	d.first.Fill(openAct(d.first, "Remove account"), "reason", "adverts", "length", "forever")
	b := d.SignIn(d.spamOwner)
	overview := b.Open("/me").Body
	Has(t, overview, "removed from #tavern permanently", "adverts")
	form := b.Open(regexp.MustCompile(`/me/removals/\w+/appeal`).FindString(overview))
	Has(t, b.Fill(form, "text", "It was a bug.").Body, "permanently", "adverts", "Your appeal is waiting")
	Has(t, b.Fill(form, "text", "And again.").Body, "each has one appeal", "And again.")

	deny := openAct(d.first, "Deny")
	d.second.Fill(openAct(d.second, "Grant"), "reason", "Welcome back")
	Has(t, d.first.Fill(deny, "reason", "No").Body, "granted the appeal")
	d.spam.OK("join", J{"channel": "#tavern"})
	mine := b.Open("/me").Body
	Has(t, mine, "Your appeal was granted", "Welcome back")
	Lacks(t, mine, "witness", "initech")
	Has(t, d.first.Open("/me/moderation").Body, "Nothing to review")
}

func TestAStrangersRemovalStaysOffTheOverview(t *testing.T) {
	e := newEstate(t)
	b := e.SignIn(e.owner)
	Lacks(t, b.Open("/me").Body, "#den")
	Has(t, b.Open("/me/removals").Body, "#den")
}

func TestARemovalIsChangedAndLiftedFromItsList(t *testing.T) {
	d := openDesk(t)
	d.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "first", "until": time.Now().Add(time.Hour).Format(time.RFC3339)})
	list := d.first.Open("/me/moderation/removals")
	lift := d.second.Open(Href(list, "Lift"))
	d.first.Fill(d.first.Open(Href(list, "Change")), "length", "forever")
	stopped := d.second.Fill(lift, "reason", "mercy")
	Has(t, stopped.Body+d.barred(), "removed the account permanently", "permanently: first")
	Has(t, d.second.Fill(stopped).Body, "No current removals")
	Has(t, d.first.Open("/me/moderation/removals?state=past").Body, "Lifted", "Replaced")
}

func TestRemovedWordsAreNowhere(t *testing.T) {
	const words = "zanzibar marmalade for sale"
	d := openDesk(t)
	acts := d.flag(words)
	said := d.owner.OK("history", J{"channel": "#tavern"}).Get("messages.0")
	d.owner.OK("report_message", J{"channel": "#tavern", "message": said.Get("id").Str, "note": "It says: " + words})
	casePath := "/me/moderation/" + d.owner.OK("cases", nil).Get("cases.0.id").Str
	d.second.Submit(casePath+"/note", "note", "Note "+words)
	Check(t, d.Messaging.CatchUp(t.Context()))
	Has(t, d.first.Open("/me/search?q=marmalade").Body, "zanzibar")
	open := d.second.Watch(casePath)
	Has(t, open.Text(), words)
	form := openAct(d.first, "Remove both")
	Lacks(t, form.Body, "zanzibar")

	d.first.Fill(form, "reason", "=Wrote "+words, "length", "day")
	open.Await("removed the account")
	for _, region := range []string{"#cases\n", "#case\n"} {
		latest := open.Text()[strings.LastIndex(open.Text(), "selector "+region):]
		latest, _, _ = strings.Cut(latest, "\n\n")
		Lacks(t, latest, "zanzibar")
	}
	export := d.first.Open("/me/moderation/decisions.csv").Body
	rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
	Check(t, err)
	OldEqual(t, []any{len(rows), rows[2][1:6]}, []any{3, []string{"#tavern", "acme", "removed_message", "spam/bot", "'=Wrote [removed]"}})

	everywhere := export + d.Dump()
	for _, path := range []string{
		casePath, acts + "/recent", "/me", "/me/moderation?state=all", "/me/moderation/decisions", "/me/moderation/removals", "/me/messages",
		"/me/channels/" + said.Get("channel").Str, "/me/search?q=marmalade", "/me/activity",
	} {
		everywhere += d.first.Open(path).Body + d.second.Open(path).Body
	}
	everywhere += d.witness.OK("read", nil).Raw + d.witness.OK("export", nil).Raw
	for _, owner := range []Caller{d.owner, d.spamOwner} {
		everywhere += owner.OK("export", nil).Raw + owner.OK("history", J{"channel": "#tavern"}).Raw + owner.OK("audit", nil).Raw +
			owner.OK("search", J{"query": "marmalade"}).Raw
	}
	Lacks(t, everywhere, "zanzibar")
}

func TestAReasonIsSavedOnlyOnceItsActIsDone(t *testing.T) {
	d := openDesk(t)
	saved := func() string { return d.owner.OK("saved_reasons", nil).Raw }
	d.flag("first")
	stale := openAct(d.first, "Remove message")
	d.second.Fill(openAct(d.second, "Remove message"), "reason", "Spam")
	OldEqual(t, d.first.Fill(stale, "reason", "Too late", "save", "on").Status, 409)
	Lacks(t, saved(), "Too late")

	d.first.Fill(d.first.Open(d.flag("second")+"/remove"), "reason", "In time", "save", "on")
	Has(t, saved(), "In time")

	for i := range messaging.MaxSavedReasons {
		d.owner.Do("saved_reasons", J{"add": fmt.Sprint("Reason ", i)})
	}
	Has(t, d.first.Fill(d.first.Open(d.flag("third")+"/remove"), "reason", "One too many", "save", "on").Body, "The message is removed. The reason was not saved")
}
