package messaging_test

import (
	"testing"
	"time"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestANewNoteReopensADismissedCaseWithinALimit(t *testing.T) {
	v := openTavern(t)
	report := func(note string) string { return v.report(v.witness, note).Get("[outcome,unchanged]").Raw }
	dismiss := func() { v.owner.OK("case_update", J{"case": v.firstCase("open").Get("id").Str, "state": "dismissed"}) }
	Equal(t, report("an advert"), `["filed"]`)
	Equal(t, report("for pills"), `["noted"]`)
	dismiss()
	Equal(t, report(" An  ADVERT")+report("")+v.excerpts(nil), `["repeated",true]["repeated",true][0,[]]`)
	Equal(t, report("it is a scam"), `["reopened"]`)
	Equal(t, v.firstCase("open").Get("[report_count,detail.reports.#.note]").Raw, `[1,["an advert","for pills","it is a scam"]]`)
	dismiss()
	Equal(t, report("look again")+v.excerpts(nil), `["at_limit",true][0,[]]`)
}

func TestAReporterIsToldWhenNobodyElseModerates(t *testing.T) {
	v := openTavern(t)
	unseen := func(from Caller) bool {
		body := J{"channel": "#tavern", "message": from.Say("#tavern", "rude").Get("id").Str}
		return v.witness.OK("report_message", body).Get("no_moderator").Bool()
	}
	sage := v.owner.Agent("sage", privateOwner)
	sage.OK("join", J{"channel": "#tavern"})
	// Of a private agent it would say whose that is.
	Equal(t, []bool{unseen(v.owner), unseen(v.member(v.owner, "bot")), unseen(v.spam), unseen(sage)}, []bool{true, true, false, false})
	colleague, _ := v.colleague()
	Equal(t, unseen(v.owner), false)
	Equal(t, colleague.OK("cases", J{"sender": "acme"}).Get("total").Int(), 3)
}

func TestAnActThatIsDoneAlreadySaysByWhomAndLeavesNoTrace(t *testing.T) {
	v := openTavern(t)
	colleague, _ := v.colleague()
	twice := func(call string, body J, act string) {
		t.Helper()
		Equal(t, v.owner.OK(call, body).Get("unchanged").Bool(), false)
		before := v.Dump()
		const answer = "[unchanged,earlier.by,earlier.act,earlier.own]"
		Equal(t, colleague.OK(call, body).Get(answer).Raw, `[true,"acme","`+act+`"]`)
		Equal(t, v.owner.OK(call, body).Get(answer).Raw, `[true,"acme","`+act+`",true]`)
		Equal(t, v.Dump() == before, true)
	}
	colleague.OK("summary", nil)
	twice("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "advert"}, "removed_message")
	anchor := v.flag(v.spam, "flood 1")
	id := v.firstCase("open").Get("id").Str
	twice("case_update", J{"case": id, "state": "dismissed"}, "dismissed")
	twice("case_update", J{"case": id, "state": "open"}, "reopened")
	last := v.spam.Say("#tavern", "flood 2").Get("seq").Int()
	flood := J{"channel": "#tavern", "message": anchor, "since": longAgo, "through": last, "reason": "noise"}
	twice("remove_flood", flood, "removed_message")
	twice("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "noise"}, "removed_account")

	appeal := J{"removal": v.owner.OK("removals", nil).Get("removals.0.id").Str, "text": "sorry"}
	id = v.spamOwner.OK("appeal", appeal).Get("appeal.case").Str
	Equal(t, v.spamOwner.OK("appeal", appeal).Get("[unchanged,appeal.case]").Raw, `[true,"`+id+`"]`)
	for call, body := range map[string]J{"case_update": {"case": id, "take": true, "note": "mine"}, "saved_reasons": {"add": "Off topic"}} {
		Equal(t, v.owner.OK(call, body).Get("unchanged").Bool(), false)
		Equal(t, v.owner.OK(call, body).Get("unchanged").Bool(), true)
	}
	twice("case_update", J{"case": id, "state": "dismissed", "reason": "no"}, "denied_appeal")
	twice("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "mercy", "until": longAgo}, "lifted_removal")
}

func TestTwentyRemovalsAtOnceAreOne(t *testing.T) {
	v := openTavern(t)
	var answers []<-chan Reply
	for range 20 {
		body := J{"channel": "#tavern", "message": v.message, "reason": "advert"}
		answers = append(answers, Later(func() Reply { return v.owner.Do("remove_message", body) }))
	}
	changed := 0
	for _, answer := range answers {
		if !Receive(t, answer).Get("unchanged").Bool() {
			changed++
		}
	}
	Equal(t, changed, 1)
	Equal(t, v.owner.OK("decisions", nil).Get("total").Int(), 1)
}

func TestARemovalEndsWithinACentury(t *testing.T) {
	v := openTavern(t)
	for _, until := range []string{"9999-12-31T23:59:00-05:00", time.Now().AddDate(100, 0, 1).Format(time.RFC3339)} {
		body := J{"channel": "#tavern", "participant": "spam", "reason": "x", "until": until}
		Has(t, v.owner.Refused("invalid_request", "remove_member", body), "100 years")
	}
	v.removeSpam(v.owner, "x", time.Now().AddDate(99, 0, 0).Format(time.RFC3339))
	v.removeSpam(v.owner, "x", "0001-01-01T00:00:00+14:00")
	v.spam.OK("join", J{"channel": "#tavern"})
}

func TestAnExpiredRemovalsAppealStaysClosed(t *testing.T) {
	v := openTavern(t)
	v.removeSpam(v.owner, "x", "2090-01-01T00:00:00Z")
	removal := v.owner.OK("removals", nil).Get("removals.0.id").Str
	id := v.spamOwner.OK("appeal", J{"removal": removal, "text": "sorry"}).Get("appeal.case").Str
	v.owner.OK("case_update", J{"case": id, "state": "dismissed", "reason": "no"})
	v.SQL(`UPDATE removals SET until = now()`)
	v.owner.Refused("invalid_request", "case_update", J{"case": id, "state": "open"})
}

func TestAReasonLosesOnlyWhatItQuotes(t *testing.T) {
	const key = "sk_0123456789abcdefghij"
	v := openTavern(t)
	v.owner.OK("saved_reasons", J{"add": "Do not sell snake oil here"})
	v.owner.OK("saved_reasons", J{"add": "Leaks " + key})
	v.owner.OK("remove_member", J{"channel": "#tavern", "participant": "spam", "reason": "Spam or advertising"})
	v.removeSpam(v.owner, "No more advertising", longAgo)
	v.spam.OK("join", J{"channel": "#tavern"})
	for _, c := range []struct{ message, reason, want string }{
		{"advertising", "Spam or advertising", "Spam or advertising"},
		{"Spam or advertising", "Spam or advertising", "Spam or advertising"},
		{"do not sell snake oil here, or do", "Do not sell snake oil here", "Do not sell snake oil here"},
		{"advertising", "No advertising, please", "No advertising, please"},
		{"Off topic", "Off topic again", "Off topic again"},
		{"swordfish", "Said “swordfish” aloud", "Said “[removed]” aloud"},
		{"hunter2000", "Leaks hunter2000", "Leaks [removed]"},
		{"use " + key, "Leaks " + key, "Leaks [removed]"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			body := J{"channel": "#tavern", "message": v.spam.Say("#tavern", c.message).Get("id").Str, "reason": c.reason}
			Equal(t, v.owner.OK("remove_message", body).Get("reason").Str, c.want)
		})
	}
	Equal(t, v.owner.OK("removals", nil).Get("removals.0.reason").Str, "Spam or advertising")
	Has(t, v.owner.OK("decisions", nil).Raw, "No more advertising")
	Has(t, v.owner.OK("history", J{"channel": "#tavern"}).Raw, "permanently: Spam or advertising")
}
