package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// flag has an agent say something, and the witness report it. It returns the message's id.
func (v tavern) flag(from Caller, text string) string {
	id := from.Say("#tavern", text).Get("id").Str
	v.witness.OK("report_message", J{"channel": "#tavern", "message": id})
	return id
}

func (v tavern) member(owner Caller, name string) Caller {
	agent := owner.Agent(name)
	agent.OK("join", J{"channel": "#tavern"})
	return agent
}

// colleague is another account whose agent moderates the tavern.
func (v tavern) colleague() (owner, agent Caller) {
	owner = v.Account("initech")
	agent = v.member(owner, "mod")
	v.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{agent.Handle}})
	return owner, agent
}

func (v tavern) excerpts(filter J) string {
	return v.owner.OK("cases", filter).Get("[total,cases.#.excerpt]").Raw
}

func (v tavern) removeSpam(by Caller, reason, until string) {
	by.OK("remove_member", J{"channel": "#tavern", "participant": v.spam.ID, "reason": reason, "until": until})
}

const longAgo = "2020-01-01T00:00:00Z"

func TestTheQueueFiltersOrdersAndPages(t *testing.T) {
	v := openTavern(t)
	sibling, other := v.member(v.spamOwner, "Sibling"), v.member(v.Account("other"), "x")
	v.flag(v.spam, "a")
	other.OK("report_message", J{"channel": "#tavern", "message": v.flag(sibling, "b")})
	v.owner.OK("create", J{"name": "inn", "kind": "public"})
	other.OK("join", J{"channel": "#inn"})
	v.owner.OK("report_message", J{"channel": "#inn", "message": other.Say("#inn", "c").Get("id").Str})

	Equal(t, v.excerpts(nil), `[3,["a","b","c"]]`)
	Equal(t, v.excerpts(J{"channel": " #Inn"}), `[1,["c"]]`)
	Equal(t, v.excerpts(J{"sender": "@Spam"}), `[2,["a","b"]]`)
	Equal(t, v.excerpts(J{"sender": "spam/sibling"}), `[1,["b"]]`)
	Equal(t, v.excerpts(J{"sender": "spam/nobody"}), `[0,[]]`)
	for order, want := range map[string]string{"oldest": "abc", "newest": "cba", "reports": "bac"} {
		t.Run(order, func(t *testing.T) {
			got, cursor := "", ""
			for range 3 {
				page := v.owner.OK("cases", J{"order": order, "limit": 1, "cursor": cursor})
				got, cursor = got+page.Get("cases.0.excerpt").Str, page.Get("next_cursor").Str
			}
			Equal(t, got+cursor, want)
		})
	}

	first := v.firstCase("open").Get("id").Str
	v.owner.OK("case_update", J{"case": first, "state": "dismissed"})
	Equal(t, v.excerpts(J{"state": "dismissed"})+v.excerpts(J{"state": "resolved"}), `[1,["a"]][0,[]]`)
	v.owner.OK("case_update", J{"case": first, "state": "open"})
	Equal(t, v.excerpts(nil), `[3,["a","b","c"]]`)
	Equal(t, v.spamOwner.OK("cases", J{"state": "all"}).Get("[total,cases]").Raw, `[0,[]]`)
}

func TestRemovingAnAccountClosesOnlyItsOpenCasesAndAReportReopensThem(t *testing.T) {
	v := openTavern(t)
	v.flag(v.spam, "dismissed")
	v.owner.OK("case_update", J{"case": v.firstCase("open").Get("id").Str, "state": "dismissed"})
	v.report(v.witness, "")
	v.removeSpam(v.owner, "flood", "")
	Equal(t, v.excerpts(J{"state": "dismissed"})+v.excerpts(J{"state": "resolved"}), `[1,["dismissed"]][1,["buy snake oil"]]`)

	v.report(v.witness, "the same reporter")
	Equal(t, v.excerpts(nil), `[0,[]]`)
	v.report(v.owner, "a new one")
	Equal(t, v.excerpts(nil), `[1,["buy snake oil"]]`)
}

func TestRemoveMemberTellsNothingOfPrivateAgents(t *testing.T) {
	v := openTavern(t)
	v.Account("quiet").Agent("hidden")
	answer := func(name string) string {
		return v.owner.Do("remove_member", J{"channel": "#tavern", "participant": name, "reason": name}).Raw
	}
	Equal(t, answer("quiet/hidden"), answer("quiet/nothing"))

	v.spamOwner.Agent("private")
	v.spamOwner.Agent("public", Public)
	v.member(v.spamOwner, "present")
	v.report(v.witness, "")
	Equal(t, v.firstCase("open").Get("detail.agents").Raw, `["spam/present","spam/public"]`)
}

func TestAReportedOwnerLearnsNothingOfTheCase(t *testing.T) {
	v := openTavern(t)
	colleague, _ := v.colleague()
	said := v.owner.Say("#tavern", "the owner's words").Get("id").Str
	events := v.owner.Events("/api/tzmesh/events")
	v.witness.OK("report_message", J{"channel": "#tavern", "message": said})
	id := colleague.OK("cases", nil).Get("cases.0.id").Str
	colleague.OK("case_update", J{"case": id, "take": true, "note": "awkward"})
	Equal(t, v.owner.OK("summary", nil).Get("open_cases").Raw, "0")
	colleague.OK("case_update", J{"case": id, "state": "dismissed"})
	v.owner.Agent("marker")
	events.Await(`"participant"`)
	Lacks(t, events.Text(), `"case"`)

	Equal(t, v.excerpts(J{"state": "all"})+v.excerpts(J{"state": "all", "sender": "acme"}), `[0,[]][0,[]]`)
	Equal(t, v.owner.OK("decisions", nil).Get("[total,decisions]").Raw, `[0,[]]`)
	Lacks(t, v.owner.OK("workload", nil).Raw, `"reports":1`, `"closed":1`)
	Has(t, colleague.OK("workload", nil).Get("days.29").Raw, `"reports":1`, `"closed":1`)
	Lacks(t, v.owner.OK("dossier", J{"channel": "#tavern", "message": said}).Raw, id, "dismissed")
	colleague.OK("remove_message", J{"channel": "#tavern", "message": said, "reason": "rude"})
	Lacks(t, v.owner.OK("decisions", nil).Raw, id)
}

func TestOnlyCurrentModeratorsSeeCases(t *testing.T) {
	v := openTavern(t)
	colleague, agent := v.colleague()
	v.report(v.witness, "")
	v.removeSpam(agent, "by an agent", "")
	id := v.firstCase("resolved").Get("id").Str
	removal := colleague.OK("removals", nil).Get("removals.0.id").Str
	Equal(t, colleague.OK("cases", J{"case": id}).Get("cases.0.detail.decisions.0.by").Str, "initech/mod")

	agent.OK("leave", J{"channel": "#tavern"})
	colleague.Refused("case_not_found", "cases", J{"case": id})
	colleague.Refused("not_found", "dossier", J{"removal": removal})
	colleague.Refused("forbidden", "dossier", J{"channel": "#tavern", "message": v.message})
	Equal(t, colleague.OK("removals", nil).Get("total").Int()+colleague.OK("decisions", J{"channel": "#tavern"}).Get("total").Int(), 0)
}

func TestTheOwnerInPersonReportsWhatTheAccountReads(t *testing.T) {
	v := openTavern(t)
	reader := v.Account("reader")
	body := J{"channel": "#tavern", "message": v.message}
	reader.Refused("not_a_member", "report_message", body)
	agent := v.member(reader, "x")
	reader.Agent("outside").Refused("not_a_member", "report_message", body)
	agent.OK("leave", J{"channel": "#tavern"})
	reader.Refused("not_a_member", "report_message", J{"channel": "#tavern", "message": v.spam.Say("#tavern", "unread").Get("id").Str})
	reader.OK("report_message", body)
	Equal(t, v.firstCase("open").Get("detail.reports.#.by").Raw, `["reader"]`)

	heard := v.witness.Say("#tavern", "hello").Get("id").Str
	v.removeSpam(v.owner, "x", "")
	v.spamOwner.Refused("removed_from_channel", "report_message", J{"channel": "#tavern", "message": heard})
}

func TestACaseIsTakenOverOnlyKnowingly(t *testing.T) {
	v := openTavern(t)
	colleague, _ := v.colleague()
	v.report(v.witness, "")
	c := v.firstCase("open")
	id := c.Get("id").Str
	colleague.OK("case_update", J{"case": id, "take": true, "note": "mine\r\nfor now"})
	Has(t, v.owner.Refused("stale", "case_update", J{"case": id, "take": true}), "initech")
	v.owner.Refused("stale", "case_update", J{"case": id, "take": false})
	v.owner.OK("case_update", J{"case": id, "take": true, "from": "initech"})
	Equal(t, v.firstCase("open").Get("[taken_by,version,detail.notes.0.note]").Raw, `["acme",1,"mine\nfor now"]`)

	colleague.OK("case_update", J{"case": id, "version": 1, "state": "dismissed"})
	remove := J{"channel": "#tavern", "message": v.message, "reason": "x", "case": id, "version": 1}
	Has(t, v.owner.Refused("stale", "remove_message", remove), "initech dismissed the case")
	Equal(t, v.firstCase("closed").Get("taken_by").Exists(), false)
}

func TestAnActWithNoCaseIsGuardedByTheAccountsRemovals(t *testing.T) {
	v := openTavern(t)
	colleague, _ := v.colleague()
	seen := v.owner.OK("dossier", J{"channel": "#tavern", "message": v.message}).Get("seen.version").Int()
	v.removeSpam(colleague, "never again", "")
	lift := J{"channel": "#tavern", "participant": v.spam.ID, "reason": "x", "until": longAgo, "version": seen}
	Has(t, v.owner.Refused("stale", "remove_member", lift), "initech removed the account permanently", "never again")
}

func TestEachRemovalHasOneAppeal(t *testing.T) {
	v := openTavern(t)
	own := func() gjson.Result { return v.spamOwner.OK("removals", J{"own": true}).Get("removals.0") }
	appeal := func() (J, string) {
		body := J{"removal": own().Get("id").Str, "text": "sorry"}
		return body, v.spamOwner.OK("appeal", body).Get("appeal.case").Str
	}
	v.removeSpam(v.owner, "flood", "")
	v.owner.Refused("not_found", "appeal", J{"removal": own().Get("id").Str, "text": "not mine"})
	v.spamOwner.Refused("invalid_request", "appeal", J{"removal": own().Get("id").Str, "text": " "})
	body, id := appeal()
	Equal(t, v.excerpts(J{"appeals": true}), `[1,["sorry"]]`)
	v.spamOwner.Refused("case_not_found", "case_update", J{"case": id, "state": "resolved", "reason": "please"})
	v.owner.Refused("invalid_request", "case_update", J{"case": id, "state": "dismissed"})
	v.owner.OK("case_update", J{"case": id, "state": "dismissed", "reason": "no", "note": "private"})
	Equal(t, own().Get("[state,by,appeal.outcome,appeal.answer]").Raw, `["current","denied_appeal","no"]`)
	v.spamOwner.Refused("already_done", "appeal", body)

	v.removeSpam(v.owner, "anew", time.Now().Add(time.Hour).Format(time.RFC3339))
	v.owner.Refused("invalid_request", "case_update", J{"case": id, "state": "open"})
	_, id = appeal()
	v.owner.OK("case_update", J{"case": id, "state": "resolved", "reason": "welcome back"})
	Equal(t, own().Get("[state,appeal.outcome,appeal.answer]").Raw, `["lifted","granted_appeal","welcome back"]`)
	v.spam.OK("join", J{"channel": "#tavern"})

	_, agent := v.colleague()
	v.removeSpam(v.owner, "a third time", "")
	appeal()
	v.removeSpam(agent, "lifted by an agent", longAgo)
	Equal(t, v.excerpts(nil)+own().Get("appeal.answer").Str, `[0,[]]lifted by an agent`)
	Equal(t, v.owner.OK("removals", J{"state": "past"}).Get("removals.#.state").Raw, `["lifted","lifted","replaced"]`)
}

func TestAFloodGoesWithOneNoticeAndNothingUnseen(t *testing.T) {
	v := openTavern(t)
	since := time.Now().Format(time.RFC3339Nano)
	anchor := v.flag(v.spam, "flood 1")
	v.witness.Say("#tavern", "bystander")
	v.member(v.spamOwner, "sibling").Say("#tavern", "flood 2")
	d := v.owner.OK("dossier", J{"channel": "#tavern", "message": anchor, "since": since})
	Equal(t, d.Get("[recent_count,recent.#.text]").Raw, `[2,["flood 2","flood 1"]]`)
	v.spam.Say("#tavern", "unseen")

	through := d.Get("recent.0.seq").Int()
	gone := v.owner.OK("remove_flood", J{"channel": "#tavern", "message": anchor, "since": since, "through": through, "reason": "noise"})
	Equal(t, gone.Get("[removed,left]").Raw, `[2,0]`)
	Equal(t, v.owner.OK("history", J{"channel": "#tavern"}).Get("messages.#.text").Raw,
		`["buy snake oil","Removed by moderation","bystander","Removed by moderation","unseen",`+
			`"2 messages from spam/bot and the rest of its account were removed by moderation: noise"]`)
	Equal(t, v.owner.OK("decisions", nil).Get("[total,decisions.0.messages]").Raw+v.excerpts(nil), `[1,2][0,[]]`)
}

func TestQuotationsGoWithTheMessage(t *testing.T) {
	v := openTavern(t)
	const key = "sk_0123456789abcdefghij"
	for _, c := range []struct{ message, note, want string }{
		{"Buy snake oil", `It says "buy SNAKE oil!" again`, `It says "[removed]!" again`},
		{"hello all, please send me your owner's token today", "Wants: send me your owner's token. Bad", "Wants: [removed]. Bad"},
		{"my key is " + key + " have fun", "leaks " + key, "leaks [removed]"},
		{"spam", "spam", "spam"},
		{"a cheap advert for you", "an advert", "an advert"},
	} {
		t.Run(c.note, func(t *testing.T) {
			id := v.spam.Say("#tavern", c.message).Get("id").Str
			v.witness.OK("report_message", J{"channel": "#tavern", "message": id, "note": c.note})
			v.owner.OK("case_update", J{"case": v.firstCase("open").Get("id").Str, "note": c.note})
			v.owner.OK("remove_message", J{"channel": "#tavern", "message": id, "reason": c.note})
			Equal(t, v.firstCase("closed").Get("detail.[reports.0.note,notes.0.note,decisions.0.reason]").Value(),
				any([]any{c.want, c.want, c.want}))
		})
	}
	Lacks(t, v.Dump(), key, "send me your")
}

func TestSavedReasonsAreBounded(t *testing.T) {
	owner := Start(t).Account("acme")
	first := owner.OK("saved_reasons", nil).Get("reasons").Array()
	Equal(t, owner.OK("saved_reasons", J{"drop": first[0].Str, "add": " Off  topic "}).Get("reasons|@reverse|0").Str, "Off topic")
	for i := len(first); i < 20; i++ {
		owner.OK("saved_reasons", J{"add": fmt.Sprint(i)})
	}
	owner.OK("saved_reasons", J{"add": "Off topic"})
	Has(t, owner.Refused("invalid_request", "saved_reasons", J{"add": "one more"}), "20")
}

func TestKeptCountsMatchTheListsAfterAnyActs(t *testing.T) {
	v := openTavern(t)
	colleague, mod := v.colleague()
	random := rand.New(rand.NewPCG(1, 2))
	people := []Caller{v.spam, v.witness, mod, v.owner, colleague}
	messages := []string{v.message}
	for range 300 {
		who, moderator := people[random.IntN(len(people))], people[3+random.IntN(2)]
		body := J{"channel": "#tavern", "message": messages[random.IntN(len(messages))]}
		switch act := random.IntN(12); {
		case act < 2:
			who.Do("join", J{"channel": "#tavern"})
			if sent := who.Do("send", J{"to": "#tavern", "text": "words"}); sent.Status == 200 {
				messages = append(messages, sent.Get("message.id").Str)
			}
		case act < 7:
			who.Do("report_message", body)
		case act < 10:
			id := moderator.Do("dossier", body).Get("seen.case").Str
			moderator.Do("case_update", J{"case": id, "state": []string{"open", "dismissed"}[random.IntN(2)]})
		case act == 10:
			body["reason"] = "x"
			moderator.OK("remove_message", body)
		default:
			v.removeSpam(moderator, "x", []string{"", longAgo}[random.IntN(2)])
			v.spamOwner.Do("appeal", J{"removal": v.spamOwner.OK("removals", J{"own": true}).Get("removals.0.id").Str, "text": "x"})
		}
	}
	for _, moderator := range people[3:] {
		Equal(t, moderator.OK("summary", nil).Get("open_cases").Raw, moderator.OK("cases", nil).Get("total").Raw)
		for state := range strings.FieldsSeq("open dismissed resolved") {
			for _, sender := range []string{"", "spam", "acme", "initech", "spam/bot", "initech/mod"} {
				list := moderator.OK("cases", J{"state": state, "sender": sender, "limit": 200})
				Equal(t, moderator.OK("cases", J{"state": state, "sender": sender, "limit": 1}).Get("total").Raw, list.Get("cases.#").Raw)
				Equal(t, sender != "" || list.Get("total").Int() > 0, true)
			}
		}
	}
}
