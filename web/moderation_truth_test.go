package web_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// unreported says something that nobody reports, and returns the start of the addresses of acts on it.
func (d desk) unreported(from Caller, text string) string {
	said := from.Say("#tavern", text)
	return "/me/moderation/in/" + said.Get("channel").Str + "/" + said.Get("seq").Raw
}

// appealed removes the spammer's account, has it appeal, and returns the appeal's address.
func (d desk) appealed(until string) string {
	d.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "adverts", "until": until})
	appeal := J{"removal": d.owner.OK("removals", nil).Get("removals.0.id").Str, "text": "sorry"}
	return "/me/moderation/" + d.spamOwner.OK("appeal", appeal).Get("appeal.case").Str
}

func queuePicks(b Browser) (picks []string) {
	for _, pick := range regexp.MustCompile(`name="pick"[^>]* value="([^"]*)"`).FindAllStringSubmatch(b.Open("/me/moderation").Body, -1) {
		picks = append(picks, pick[1])
	}
	return picks
}

func openBulk(b Browser, what string, picks []string) harness.Answer {
	return b.Open("/me/moderation/selected/" + what + "?" + url.Values{"pick": picks}.Encode())
}

// deskAction is where a page's form posts, or "" if it has none.
func deskAction(page harness.Answer) string {
	if form := regexp.MustCompile(`<form[^>]* action="(/me/moderation[^"]*)"[^>]*enctype`).FindStringSubmatch(page.Body); form != nil {
		return html.UnescapeString(form[1])
	}
	return ""
}

func TestTheSecondModeratorIsToldWhoDidIt(t *testing.T) {
	d := openDesk(t)
	remove := d.unreported(d.spam, "snake oil") + "/remove"
	first, second := d.first.Open(remove), d.second.Open(remove)
	Has(t, d.first.Fill(first, "reason", "advert").Body, "The message is removed")
	Has(t, d.second.Fill(second, "reason", "spam").Body, "acme had already removed the message")
	Has(t, d.second.Open(remove).Body, "Removed already", "advert")

	d.unreported(d.spam, "flood 1")
	flood := Href(d.first.Open(d.unreported(d.spam, "flood 2")+"/recent"), "Remove 2 messages")
	first, second = d.first.Open(flood), d.second.Open(flood)
	Has(t, d.first.Fill(first, "reason", "noise").Body, "Removed 2 messages")
	Has(t, d.second.Fill(second, "reason", "noise").Body, "acme had already removed 2 messages")

	deny := d.appealed("") + "/answer"
	first, second = d.first.Open(deny), d.second.Open(deny)
	Has(t, d.first.Fill(first, "reason", "No").Body, "The appeal is denied")
	stale := d.second.Fill(second, "reason", "Never")
	Has(t, stale.Body, "denied the appeal", `value="Never"`)
	again := d.second.Fill(stale).Body
	Has(t, again, "acme had already denied the appeal")
	Lacks(t, again, "The appeal is denied")
}

func TestADeskFormSentTwiceDoesItsWorkOnce(t *testing.T) {
	d := openDesk(t)
	for _, act := range []string{"Remove message", "Remove account", "Remove both"} {
		d.flag("buy my snake oil")
		form := openAct(d.first, act)
		d.first.Fill(form, "reason", "Said buy my snake oil", "length", "day")
		decisions := d.owner.OK("decisions", nil).Raw
		again := d.first.Fill(form, "reason", "Said buy my snake oil", "length", "day")
		OldEqual(t, again.Status, 200)
		Has(t, again.Body, "You had already removed")
		OldEqual(t, d.owner.OK("decisions", nil).Raw, decisions)
		d.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "x", "until": "2020-01-01T00:00:00Z"})
		d.spam.OK("join", J{"channel": "#tavern"})
	}

	// The first try got no further than the message.
	d.flag("more")
	both := openAct(d.first, "Remove both")
	d.first.Fill(openAct(d.first, "Remove message"), "reason", "half")
	Has(t, d.first.Fill(both, "reason", "half", "length", "forever").Body, "You had already removed the message. spam is removed from #tavern")
}

func TestABulkStepWhoseAnswerIsLostStillCountsTrue(t *testing.T) {
	d := openDesk(t)
	for _, what := range []string{"dismiss", "message", "account", "both"} {
		for i := range 12 {
			d.flag(fmt.Sprint("advert ", i))
		}
		step := openBulk(d.first, what, queuePicks(d.first))
		for range 2 {
			d.first.Fill(step, "reason", "flood", "length", "day", "stepwise", "yes")
			decisions := d.owner.OK("decisions", nil).Get("total")
			step = d.first.Fill(step, "reason", "flood", "length", "day", "stepwise", "yes")
			OldEqual(t, d.owner.OK("decisions", nil).Get("total"), decisions)
		}
		Has(t, step.Body, "12 of 12 cases done<")
		d.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "x", "until": "2020-01-01T00:00:00Z"})
		d.spam.OK("join", J{"channel": "#tavern"})
	}
}

func TestAFormsActionNamesItsActAndNothingThatChanges(t *testing.T) {
	d := openDesk(t)
	inChannel := d.flag("one")
	d.flag("two")
	actions := func(filter string) (all []string) {
		for _, c := range d.owner.OK("cases", J{"state": "all"}).Get("cases.#.id").Array() {
			page := d.first.Open("/me/moderation/" + c.Str + filter)
			for _, act := range []string{"Note", "Remove message", "Remove account", "Remove both"} {
				all = append(all, deskAction(d.first.Open(Href(page, act))))
			}
		}
		picks := queuePicks(d.first)
		all = append(all, deskAction(openBulk(d.first, "message", picks[:1])))
		if filter != "" {
			slices.Reverse(picks)
		}
		return append(all, deskAction(openBulk(d.first, "message", picks)), deskAction(openBulk(d.first, "both", picks)),
			deskAction(d.first.Open(inChannel+"/remove")), deskAction(d.first.Open(Href(d.first.Open(inChannel+"/recent"), "Remove 2"))))
	}
	before := actions("")
	OldEqual(t, len(slices.Compact(slices.Sorted(slices.Values(before)))), len(before))
	id := d.owner.OK("cases", nil).Get("cases.0.id").Str
	d.owner.OK("case_update", J{"case": id, "state": "dismissed"})
	d.owner.OK("case_update", J{"case": id, "state": "open"})
	OldEqual(t, actions("?channel=%23tavern"), before)

	form := d.first.Open(Href(d.first.Open("/me/moderation?channel=%23tavern"), "Remove message"))
	OldEqual(t, d.first.Fill(d.first.Fill(form, "reason", ""), "reason", "x").URL.Query().Get("channel"), "#tavern")
	appeal := d.appealed("")
	page := d.first.Open(appeal)
	OldEqual(t, deskAction(d.first.Open(Href(page, "Deny"))), appeal+"/answer")
	OldEqual(t, deskAction(d.first.Open(Href(page, "Grant"))), appeal+"/answer?grant=1")
}

func TestAReporterIsToldWhatBecameOfTheReport(t *testing.T) {
	d := openDesk(t)
	reader := d.SignIn(d.spamOwner)
	form := reader.Open(d.unreported(d.witness, "rude") + "/report")
	Has(t, reader.Fill(form, "note", "one").Body, "Reported to the moderators")
	Has(t, reader.Fill(form, "note", "one").Body, "You had already reported")
	press(d.first, d.first.Open("/me/moderation"), "Dismiss")
	Has(t, reader.Fill(form, "note", "two").Body, "will look again")
	Has(t, reader.Fill(form, "note", "three").Body, "Your note is added to your report")
	Has(t, reader.Fill(form, "note", "four").Body, "which is the limit", `value="four"`)

	d.witness.OK("leave", J{"channel": "#tavern"})
	Has(t, reader.Fill(reader.Open(d.unreported(d.owner, "rude too")+"/report")).Body, "Nobody else moderates #tavern")
}

func TestTheDeskOffersNothingThatWouldBeRefused(t *testing.T) {
	d := openDesk(t)
	own := d.unreported(d.owner, "mine")
	channel := "/me/channels/" + d.owner.OK("history", J{"channel": "#tavern"}).Get("channel.id").Str
	OldEqual(t, []string{Href(d.first.Open(channel), "Report"), Href(d.second.Open(channel), "Report")}, []string{"", own + "/report"})
	appeal := d.appealed("")
	removal := "/me/moderation/removals/" + d.owner.OK("removals", nil).Get("removals.0.id").Str
	d.first.Fill(d.first.Open(appeal+"/answer?grant=1"), "reason", "Welcome back")
	for address, why := range map[string]string{
		own + "/report": "your own account", own + "/remove?what=both": "cannot be removed",
		appeal + "/answer": "granted the appeal", removal + "/lift": "nothing to lift",
	} {
		page := d.first.Open(address)
		Has(t, page.Body, why)
		OldEqual(t, deskAction(page), "")
	}
}

func TestARemovalThatIsOverReadsSoAfterADeniedAppeal(t *testing.T) {
	d := openDesk(t)
	removed := d.SignIn(d.spamOwner)
	for words, end := range map[string]func(){
		"has expired": func() { d.SQL(`UPDATE removals SET until = now() WHERE ended_at IS NULL`) },
		"was lifted": func() {
			d.first.Fill(d.first.Open(Href(d.first.Open("/me/moderation/removals"), "Lift")), "reason", "mercy")
		},
	} {
		appeal := d.appealed("2090-01-01T00:00:00Z")
		d.first.Fill(d.first.Open(appeal+"/answer"), "reason", "No")
		Has(t, removed.Open("/me").Body, "is removed from #tavern")
		end()
		overview := removed.Open("/me").Body
		Has(t, overview, "Your removal from #tavern "+words)
		Lacks(t, overview+removed.Open("/me/removals").Body, "is removed from", "In force")
		Has(t, d.first.Open(appeal).Body, "The removal "+words)
	}
}

func TestARemovalWithAnImpossibleEndTakesNoPageDown(t *testing.T) {
	d := openDesk(t)
	d.flag("snake oil")
	Has(t, d.first.Fill(openAct(d.first, "Remove both"), "reason", "x", "length", "until", "until", "9999-12-31T23:59").Body, "within 100 years")
	OldEqual(t, d.owner.OK("decisions", nil).Get("total"), 0)
	appeal, removed := d.appealed(""), d.SignIn(d.spamOwner)
	d.SQL(`WITH r AS (UPDATE removals SET until = '10000-01-01 04:59Z') UPDATE decisions SET until = 'infinity'`)
	for _, path := range []string{"/me/moderation/removals", "/me/moderation/decisions", "/me/moderation/decisions.csv", appeal} {
		OldEqual(t, []any{path, d.first.Open(path).Status}, []any{path, 200})
	}
	Has(t, removed.Open("/me").Body, "is removed from #tavern")
	Has(t, removed.Open("/me/removals").Body, "In force")
}

func TestAStrangersRemovalCanBeLifted(t *testing.T) {
	d := openDesk(t)
	d.Account("stranger").OK("summary", nil)
	d.owner.OK("remove_member", J{"channel": "#tavern", "participant": "stranger", "reason": "x"})
	Has(t, d.first.Fill(d.first.Open(Href(d.first.Open("/me/moderation/removals"), "Lift")), "reason", "y").Body, "No current removals")
}

func TestNoPageNamesAPrivateOwnerToAModerator(t *testing.T) {
	d := openDesk(t)
	d.spamOwner = d.Account("hush")
	d.spam = d.spamOwner.Agent("sage", J{"global": true})
	d.spamOwner.Agent("sibling", Public)
	d.spam.OK("join", J{"channel": "#tavern"})
	inChannel := d.flag("snake oil")
	var seen string
	see := func(page harness.Answer) harness.Answer {
		OldEqual(t, page.Status, 200)
		seen += page.URL.String() + page.Body
		return page
	}
	follow := func(path, words string) harness.Answer {
		return see(d.first.Open(Href(see(d.first.Open(path)), words)))
	}
	follow(inChannel+"/recent", "Remove them")
	see(openBulk(d.first, "both", queuePicks(d.first)))
	see(d.first.Fill(follow("/me/moderation", "Remove both"), "reason", "adverts", "length", "day"))
	appeal := func() {
		d.spamOwner.OK("appeal", J{"removal": d.owner.OK("removals", nil).Get("removals.0.id").Str, "text": "sorry"})
	}
	appeal()
	see(d.first.Fill(follow("/me/moderation", "Change the removal"), "length", "forever"))
	Has(t, d.barred(), "permanently")
	appeal()
	see(d.first.Fill(follow("/me/moderation", "Deny"), "reason", "No"))
	see(d.first.Fill(follow("/me/moderation/removals", "Lift"), "reason", "Mercy"))
	d.spam.OK("join", J{"channel": "#tavern"})
	for _, path := range []string{"?state=all", "/removals?state=past", "/decisions", "/decisions.csv"} {
		see(d.first.Open("/me/moderation" + path))
	}
	see(d.first.Open("/me/activity"))
	Has(t, seen, "The owner of sage is private")
	Lacks(t, seen, "hush", d.spamOwner.ID, "sibling")
}
