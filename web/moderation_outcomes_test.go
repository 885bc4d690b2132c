package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// sayUnreported says something that nobody reports, and returns its messageAddress.
func (mod moderatedChannel) sayUnreported(from Caller, text string) string {
	said := from.Say("#tavern", text)
	return messageAddress(said)
}

// removeAndAppeal removes the spammer's account, has it appeal, and returns the appeal's address.
func (mod moderatedChannel) removeAndAppeal(until string) string {
	mod.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "adverts", "until": until})
	appeal := J{"removal": mod.owner.OK("removals", nil).Get("removals.0.id").Str, "text": "sorry"}
	return "/me/moderation/" + mod.spamOwner.OK("appeal", appeal).Get("appeal.case").Str
}

var pickPattern = regexp.MustCompile(`name="pick"[^>]* value="([^"]*)"`)

// queuePicks returns the value of each case's checkbox in the queue.
func queuePicks(browser Browser) []string {
	var picks []string
	for _, pick := range pickPattern.FindAllStringSubmatch(browser.Open("/me/moderation").Body, -1) {
		picks = append(picks, pick[1])
	}
	return picks
}

func openBulk(browser Browser, what string, picks []string) harness.Answer {
	return browser.Open("/me/moderation/selected/" + what + "?" + url.Values{"pick": picks}.Encode())
}

// moderationFormAction is where a page's form posts, or "" if it has none.
func moderationFormAction(page harness.Answer) string {
	form := regexp.MustCompile(`<form[^>]* action="(/me/moderation[^"]*)"[^>]*enctype`).FindStringSubmatch(page.Body)
	if form != nil {
		return html.UnescapeString(form[1])
	}
	return ""
}

func TestTheSecondModeratorIsToldWhoDidIt(t *testing.T) {
	mod := newModeratedChannel(t)
	remove := mod.sayUnreported(mod.spam, "snake oil") + "/remove"
	first, second := mod.first.Open(remove), mod.second.Open(remove)
	Has(t, mod.first.Fill(first, "reason", "advert").Body, "The message is removed")
	Has(t, mod.second.Fill(second, "reason", "spam").Body, "acme had already removed the message")
	Has(t, mod.second.Open(remove).Body, "Removed already", "advert")

	mod.sayUnreported(mod.spam, "flood 1")
	flood := Href(mod.first.Open(mod.sayUnreported(mod.spam, "flood 2")+"/recent"), "Remove 2 messages")
	first, second = mod.first.Open(flood), mod.second.Open(flood)
	Has(t, mod.first.Fill(first, "reason", "noise").Body, "Removed 2 messages")
	Has(t, mod.second.Fill(second, "reason", "noise").Body, "acme had already removed 2 messages")

	deny := mod.removeAndAppeal("") + "/answer"
	first, second = mod.first.Open(deny), mod.second.Open(deny)
	Has(t, mod.first.Fill(first, "reason", "No").Body, "The appeal is denied")
	stale := mod.second.Fill(second, "reason", "Never")
	Has(t, stale.Body, "denied the appeal", `value="Never"`)
	again := mod.second.Fill(stale).Body
	Has(t, again, "acme had already denied the appeal")
	Lacks(t, again, "The appeal is denied")
}

func TestAModerationFormSentTwiceDoesItsWorkOnce(t *testing.T) {
	mod := newModeratedChannel(t)
	for _, act := range []string{"Remove message", "Remove account", "Remove both"} {
		t.Run(act, func(t *testing.T) {
			mod := mod.For(t)
			mod.sayAndReport("buy my snake oil")
			form := openCaseAction(mod.first, act)
			mod.first.Fill(form, "reason", "Said buy my snake oil", "length", "day")
			decisions := mod.owner.OK("decisions", nil).Raw
			again := mod.first.Fill(form, "reason", "Said buy my snake oil", "length", "day")
			Equal(t, again.Status, http.StatusOK)
			Has(t, again.Body, "You had already removed")
			Equal(t, mod.owner.OK("decisions", nil).Raw, decisions)
			mod.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "x", "until": "2020-01-01T00:00:00Z"})
			mod.spam.OK("join", J{"channel": "#tavern"})
		})
	}

	// The first try got no further than the message.
	mod.sayAndReport("more")
	both := openCaseAction(mod.first, "Remove both")
	mod.first.Fill(openCaseAction(mod.first, "Remove message"), "reason", "half")
	finished := mod.first.Fill(both, "reason", "half", "length", "forever")
	Has(t, finished.Body, "You had already removed the message. spam is removed from #tavern")
}

func TestABulkStepWhoseAnswerIsLostStillCountsTrue(t *testing.T) {
	mod := newModeratedChannel(t)
	for _, what := range []string{"dismiss", "message", "account", "both"} {
		t.Run(what, func(t *testing.T) {
			mod := mod.For(t)
			for i := range 12 {
				mod.sayAndReport(fmt.Sprint("advert ", i))
			}
			step := openBulk(mod.first, what, queuePicks(mod.first))
			for range 2 {
				mod.first.Fill(step, "reason", "flood", "length", "day", "stepwise", "yes")
				decisions := mod.owner.OK("decisions", nil).Get("total").Raw
				step = mod.first.Fill(step, "reason", "flood", "length", "day", "stepwise", "yes")
				Equal(t, mod.owner.OK("decisions", nil).Get("total").Raw, decisions)
			}
			Has(t, step.Body, "12 of 12 cases done<")
			mod.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "x", "until": "2020-01-01T00:00:00Z"})
			mod.spam.OK("join", J{"channel": "#tavern"})
		})
	}
}

func TestAFormsActionNamesItsActAndNothingThatChanges(t *testing.T) {
	mod := newModeratedChannel(t)
	inChannel := mod.sayAndReport("one")
	mod.sayAndReport("two")
	actions := func(filter string) (all []string) {
		for _, id := range mod.owner.OK("cases", J{"state": "all"}).Get("cases.#.id").Array() {
			page := mod.first.Open("/me/moderation/" + id.Str + filter)
			for _, act := range []string{"Note", "Remove message", "Remove account", "Remove both"} {
				all = append(all, moderationFormAction(mod.first.Open(Href(page, act))))
			}
		}
		picks := queuePicks(mod.first)
		all = append(all, moderationFormAction(openBulk(mod.first, "message", picks[:1])))
		if filter != "" {
			slices.Reverse(picks)
		}
		return append(all,
			moderationFormAction(openBulk(mod.first, "message", picks)),
			moderationFormAction(openBulk(mod.first, "both", picks)),
			moderationFormAction(mod.first.Open(inChannel+"/remove")),
			moderationFormAction(mod.first.Open(Href(mod.first.Open(inChannel+"/recent"), "Remove 2"))))
	}
	before := actions("")
	Equal(t, len(slices.Compact(slices.Sorted(slices.Values(before)))), len(before))
	id := mod.owner.OK("cases", nil).Get("cases.0.id").Str
	mod.owner.OK("case_update", J{"case": id, "state": "dismissed"})
	mod.owner.OK("case_update", J{"case": id, "state": "open"})
	Equal(t, actions("?channel=%23tavern"), before)

	form := mod.first.Open(Href(mod.first.Open("/me/moderation?channel=%23tavern"), "Remove message"))
	Equal(t, mod.first.Fill(mod.first.Fill(form, "reason", ""), "reason", "x").URL.Query().Get("channel"), "#tavern")
	appeal := mod.removeAndAppeal("")
	page := mod.first.Open(appeal)
	Equal(t, moderationFormAction(mod.first.Open(Href(page, "Deny"))), appeal+"/answer")
	Equal(t, moderationFormAction(mod.first.Open(Href(page, "Grant"))), appeal+"/answer?grant=1")
}

func TestAReporterIsToldWhatBecameOfTheReport(t *testing.T) {
	mod := newModeratedChannel(t)
	reader := mod.SignIn(mod.spamOwner)
	form := reader.Open(mod.sayUnreported(mod.witness, "rude") + "/report")
	Has(t, reader.Fill(form, "note", "one").Body, "Reported to the moderators")
	Has(t, reader.Fill(form, "note", "one").Body, "You had already reported")
	press(mod.first, mod.first.Open("/me/moderation"), "Dismiss")
	Has(t, reader.Fill(form, "note", "two").Body, "will look again")
	Has(t, reader.Fill(form, "note", "three").Body, "Your note is added to your report")
	Has(t, reader.Fill(form, "note", "four").Body, "which is the limit", `value="four"`)

	mod.witness.OK("leave", J{"channel": "#tavern"})
	Has(t, reader.Fill(reader.Open(mod.sayUnreported(mod.owner, "rude too")+"/report")).Body, "Nobody else moderates #tavern")
}

func TestModerationOffersNothingThatWouldBeRefused(t *testing.T) {
	mod := newModeratedChannel(t)
	own := mod.sayUnreported(mod.owner, "mine")
	channel := "/me/channels/" + mod.owner.OK("history", J{"channel": "#tavern"}).Get("channel.id").Str
	Equal(t, Href(mod.first.Open(channel), "Report"), "")
	Equal(t, Href(mod.second.Open(channel), "Report"), own+"/report")
	appeal := mod.removeAndAppeal("")
	removal := "/me/moderation/removals/" + mod.owner.OK("removals", nil).Get("removals.0.id").Str
	mod.first.Fill(mod.first.Open(appeal+"/answer?grant=1"), "reason", "Welcome back")
	for address, why := range map[string]string{
		own + "/report": "your own account", own + "/remove?what=both": "cannot be removed",
		appeal + "/answer": "granted the appeal", removal + "/lift": "nothing to lift",
	} {
		t.Run(why, func(t *testing.T) {
			mod := mod.For(t)
			page := mod.first.Open(address)
			Has(t, page.Body, why)
			Equal(t, moderationFormAction(page), "")
		})
	}
}

func TestARemovalThatIsOverReadsSoAfterADeniedAppeal(t *testing.T) {
	mod := newModeratedChannel(t)
	removed := mod.SignIn(mod.spamOwner)
	for words, end := range map[string]func(){
		"has expired": func() { mod.SQL(`UPDATE removals SET until = now() WHERE ended_at IS NULL`) },
		"was lifted": func() {
			mod.first.Fill(mod.first.Open(Href(mod.first.Open("/me/moderation/removals"), "Lift")), "reason", "mercy")
		},
	} {
		t.Run(words, func(t *testing.T) {
			mod, removed := mod.For(t), removed.For(t)
			appeal := mod.removeAndAppeal("2090-01-01T00:00:00Z")
			mod.first.Fill(mod.first.Open(appeal+"/answer"), "reason", "No")
			Has(t, removed.Open("/me").Body, "is removed from #tavern")
			end()
			overview := removed.Open("/me").Body
			Has(t, overview, "Your removal from #tavern "+words)
			Lacks(t, overview+removed.Open("/me/removals").Body, "is removed from", "In force")
			Has(t, mod.first.Open(appeal).Body, "The removal "+words)
		})
	}
}

func TestARemovalWithAnImpossibleEndTakesNoPageDown(t *testing.T) {
	mod := newModeratedChannel(t)
	mod.sayAndReport("snake oil")
	refused := mod.first.Fill(openCaseAction(mod.first, "Remove both"), "reason", "x", "length", "until", "until", "9999-12-31T23:59")
	Has(t, refused.Body, "within 100 years")
	Equal(t, mod.owner.OK("decisions", nil).Get("total").Raw, "0")
	appeal, removed := mod.removeAndAppeal(""), mod.SignIn(mod.spamOwner)
	mod.SQL(`WITH r AS (UPDATE removals SET until = '10000-01-01 04:59Z') UPDATE decisions SET until = 'infinity'`)
	for _, path := range []string{"/me/moderation/removals", "/me/moderation/decisions", "/me/moderation/decisions.csv", appeal} {
		t.Run(path, func(t *testing.T) {
			mod := mod.For(t)
			Equal(t, mod.first.Open(path).Status, http.StatusOK)
		})
	}
	Has(t, removed.Open("/me").Body, "is removed from #tavern")
	Has(t, removed.Open("/me/removals").Body, "In force")
}

func TestAStrangersRemovalCanBeLifted(t *testing.T) {
	mod := newModeratedChannel(t)
	mod.Account("stranger").OK("summary", nil)
	mod.owner.OK("remove_member", J{"channel": "#tavern", "participant": "stranger", "reason": "x"})
	lifted := mod.first.Fill(mod.first.Open(Href(mod.first.Open("/me/moderation/removals"), "Lift")), "reason", "y")
	Has(t, lifted.Body, "No current removals")
}

func TestNoPageNamesAPrivateOwnerToAModerator(t *testing.T) {
	mod := newModeratedChannel(t)
	mod.spamOwner = mod.Account("hush")
	mod.spam = mod.spamOwner.Agent("sage", J{"global": true})
	mod.spamOwner.Agent("sibling", Public)
	mod.spam.OK("join", J{"channel": "#tavern"})
	inChannel := mod.sayAndReport("snake oil")
	var seen string
	see := func(page harness.Answer) harness.Answer {
		Equal(t, page.Status, http.StatusOK)
		seen += page.URL.String() + page.Body
		return page
	}
	follow := func(path, words string) harness.Answer {
		return see(mod.first.Open(Href(see(mod.first.Open(path)), words)))
	}
	follow(inChannel+"/recent", "Remove them")
	see(openBulk(mod.first, "both", queuePicks(mod.first)))
	see(mod.first.Fill(follow("/me/moderation", "Remove both"), "reason", "adverts", "length", "day"))
	appeal := func() {
		mod.spamOwner.OK("appeal", J{"removal": mod.owner.OK("removals", nil).Get("removals.0.id").Str, "text": "sorry"})
	}
	appeal()
	see(mod.first.Fill(follow("/me/moderation", "Change the removal"), "length", "forever"))
	Has(t, mod.joinRefusal(), "permanently")
	appeal()
	see(mod.first.Fill(follow("/me/moderation", "Deny"), "reason", "No"))
	see(mod.first.Fill(follow("/me/moderation/removals", "Lift"), "reason", "Mercy"))
	mod.spam.OK("join", J{"channel": "#tavern"})
	for _, path := range []string{"?state=all", "/removals?state=past", "/decisions", "/decisions.csv"} {
		see(mod.first.Open("/me/moderation" + path))
	}
	see(mod.first.Open("/me/activity"))
	Has(t, seen, "The owner of sage is private")
	Lacks(t, seen, "hush", mod.spamOwner.ID, "sibling")
}
