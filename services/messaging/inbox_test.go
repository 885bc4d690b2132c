package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// inboxTexts is the texts of a person's items in a state, in order.
func inboxTexts(person Caller, state string) []string {
	return textsOf(person.OK("inbox", J{"state": state}).Get("items.#.text"))
}

func textsOf(list gjson.Result) []string {
	var texts []string
	for _, text := range list.Array() {
		texts = append(texts, text.Str)
	}
	return texts
}

func TestDoneAndSnoozeAreEachPersonsOwnAndADecisionSettlesForAll(t *testing.T) {
	v := openTavern(t)
	colleague, _ := v.colleague()
	v.flag(v.spam, "first")
	v.flag(v.spam, "second")
	items := v.owner.OK("inbox", nil).Get("items")
	Equal(t, items.Get(`0.[kind,from,place,text,count]`).Raw, `["report","spam/bot","#tavern","second",1]`)
	second, first := items.Get("0.id").Str, items.Get("1.id").Str

	Equal(t, v.owner.OK("inbox_set", J{"items": []string{first}, "state": " Done"}).Get("changed").Int(), 1)
	Equal(t, v.owner.OK("inbox_set", J{"items": []string{first}, "state": "done"}).Get("unchanged").Bool(), true)
	v.owner.OK("inbox_set", J{"items": []string{second}, "state": "snoozed", "until": time.Now().Add(time.Hour)})
	Equal(t, inboxTexts(v.owner, "open"), nil)
	Equal(t, inboxTexts(v.owner, "done"), []string{"first"})
	Equal(t, inboxTexts(v.owner, "snoozed"), []string{"second"})
	Equal(t, inboxTexts(colleague, "open"), []string{"second", "first"})
	Equal(t, v.spamOwner.OK("inbox", J{"item": first}).Get("items").Raw, "[]")

	Check(t, v.Messaging.Inbox.EndSnoozes(t.Context()))
	Equal(t, v.owner.OK("summary", nil).Get("inbox").Int(), 0)
	v.SQL(`UPDATE common.inbox_items SET snoozed_until = now() WHERE state = 'snoozed'`)
	Check(t, v.Messaging.Inbox.EndSnoozes(t.Context()))
	Equal(t, v.owner.OK("summary", nil).Get("inbox").Int(), 1)

	colleague.OK("case_update", J{"case": items.Get("1.subject").Str, "state": "dismissed"})
	Equal(t, inboxTexts(v.owner, "done"), nil)
	Equal(t, v.owner.OK("inbox", J{"item": first}).Get("items").Raw, "[]")
}

func TestAnItemWithNewsThatWasNotSeenIsNotPutAway(t *testing.T) {
	v := openTavern(t)
	v.flag(v.spam, "a")
	item := v.owner.OK("inbox", nil).Get("items.0")
	done := J{"items": []string{item.Get("id").Str}, "state": "done", "seen": item.Get("at").Time().Add(-time.Microsecond)}
	Equal(t, v.owner.OK("inbox_set", done).Get("[changed,newer]").Raw, "[0,1]")
	done["seen"] = item.Get("at").Str
	Equal(t, v.owner.OK("inbox_set", done).Get("changed").Int(), 1)
}

func TestASnoozeNeedsAnEndWithinThirtyDays(t *testing.T) {
	owner := Start(t).Account("acme")
	for name, in := range map[string]J{
		"no end":          {"state": "snoozed"},
		"a past end":      {"state": "snoozed", "until": longAgo},
		"a far end":       {"state": "snoozed", "until": time.Now().AddDate(0, 0, 31)},
		"an end for done": {"state": "done", "until": time.Now().Add(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			in["items"] = []string{"report-1"}
			Equal(t, owner.For(t).Do("inbox_set", in).Get("field").Str, "until")
		})
	}
}

func TestTheInboxPagesThroughEveryItemOnce(t *testing.T) {
	v := openTavern(t)
	var want, got []string
	for i := range 5 {
		want = slices.Insert(want, 0, fmt.Sprint("message ", i))
		v.flag(v.spam, want[0])
	}
	cursor := ""
	for range 3 {
		page := v.owner.OK("inbox", J{"limit": 2, "cursor": cursor})
		got, cursor = append(got, textsOf(page.Get("items.#.text"))...), page.Get("next_cursor").Str
	}
	Equal(t, got, want)
	Equal(t, cursor, "")

	brief := v.owner.OK("inbox", J{"brief": true})
	Equal(t, brief.Get("items.#.id").Raw, v.owner.OK("inbox", nil).Get("items.#.id").Raw)
	Lacks(t, brief.Raw, "message 0")
}

func TestEachInboxHoldsExactlyTheOpenCasesThatItsPersonMaySee(t *testing.T) {
	v := openTavern(t)
	colleague, moderator := v.colleague()
	senders := []Caller{v.spam, moderator, v.member(v.owner, "own")}
	random := rand.New(rand.NewPCG(1, 2))
	anyCase := func(state string) string {
		cases := v.owner.OK("cases", J{"state": state}).Get("cases.#.id").Array()
		if len(cases) == 0 {
			return "case_none"
		}
		return cases[random.IntN(len(cases))].Str
	}
	// Some of these are refused, which must change nothing either.
	acts := []func(){
		func() {
			sent := senders[random.IntN(len(senders))].Do("send", J{"to": "#tavern", "text": "words"})
			v.witness.Do("report_message", J{"channel": "#tavern", "message": sent.Get("message.id").Str})
		},
		func() { v.owner.Do("case_update", J{"case": anyCase("open"), "state": "dismissed", "reason": "no"}) },
		func() { v.owner.Do("case_update", J{"case": anyCase("dismissed"), "state": "open"}) },
		func() {
			v.owner.Do("role_set", J{"channel": "#tavern", "participant": moderator.ID, "role": "moderator", "holds": random.IntN(3) > 0})
		},
		func() { moderator.Do([]string{"leave", "join", "join"}[random.IntN(3)], J{"channel": "#tavern"}) },
		func() {
			v.owner.Do("remove_member", J{"channel": "#tavern", "participant": v.spam.ID, "reason": "flood"})
			removal := v.spamOwner.OK("removals", J{"own": true}).Get("removals.0.id").Str
			v.spamOwner.Do("appeal", J{"removal": removal, "text": "please"})
		},
	}
	seen := 0
	for range 60 {
		acts[0]()
		acts[random.IntN(len(acts))]()
		for _, person := range []Caller{v.owner, colleague, v.spamOwner} {
			cases := textsOf(person.OK("cases", J{"limit": 200}).Get("cases.#.id"))
			items := textsOf(person.OK("inbox", J{"limit": 200}).Get(`items.#(kind!="message")#.subject`))
			Equal(t, slices.Sorted(slices.Values(items)), slices.Sorted(slices.Values(cases)))
			seen += len(items)
		}
		Equal(t, colleague.OK("summary", nil).Get("inbox").Int(), colleague.OK("inbox", J{"limit": 200}).Get("items.#").Int())
	}
	Equal(t, seen > 100, true)
}
