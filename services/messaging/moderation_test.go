package messaging_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// tavern is a public channel of acme's, in which spam has said something.
type tavern struct {
	*World
	owner, spamOwner, spam, witness Caller
	message                         string
}

func openTavern(t *testing.T) tavern {
	w := Start(t)
	v := tavern{World: w, owner: w.Account("acme"), spamOwner: w.Account("spam")}
	v.spam, v.witness = v.spamOwner.Agent("bot"), w.Account("globex").Agent("witness")
	v.owner.OK("create", J{"name": "tavern", "kind": "public"})
	v.spam.OK("join", J{"channel": "#tavern"})
	v.witness.OK("join", J{"channel": w.Origin + "/c/Tavern"})
	v.message = v.spam.Say("#tavern", "buy snake oil").Get("id").Str
	return v
}

func (v tavern) report(by Caller, note string) gjson.Result {
	return by.OK("report_message", J{"channel": "#tavern", "message": v.message, "note": note})
}

func (v tavern) firstCase(state string) gjson.Result {
	id := v.owner.OK("cases", J{"state": state}).Get("cases.0.id").Str
	return v.owner.OK("cases", J{"case": id}).Get("cases.0")
}

func TestManyReportsOfOneMessageAreOneCase(t *testing.T) {
	v := openTavern(t)
	crowd := v.Account("crowd")
	for i := range 100 {
		reporter := crowd.Agent(fmt.Sprint("r", i))
		reporter.OK("join", J{"channel": "#tavern"})
		Equal(t, v.report(reporter, "spam").Get("reached").Raw, "0")
		v.report(reporter, "again")
	}
	c := v.firstCase("open")
	Equal(t, c.Get("[report_count,detail.message.text,detail.account,detail.reports.0.note]").Raw, `[100,"buy snake oil","spam","spam"]`)
	v.owner.OK("case_update", J{"case": c.Get("id").Str, "state": "dismissed"})
	Equal(t, v.owner.OK("summary", nil).Get("open_cases").Raw, "0")

	v.report(v.witness, "a new reporter")
	Equal(t, v.firstCase("open").Get("id").Raw, c.Get("id").Raw)
}

func TestWhatCannotBeReported(t *testing.T) {
	v := openTavern(t)
	v.spam.Refused("invalid_request", "report_message", J{"channel": "#tavern", "message": v.message})
	v.Account("outsider").Agent("x").Refused("not_a_member", "report_message", J{"channel": "#tavern", "message": v.message})
	direct := v.spamOwner.Say(v.spam.ID, "private")
	v.spam.Refused("invalid_request", "report_message", J{"channel": direct.Get("channel").Str, "message": direct.Get("id").Str})
	v.witness.Refused("message_not_found", "report_message", J{"channel": "#tavern", "message": direct.Get("id").Str})
}

func TestAReportReachesModeratorsButNeverTheReported(t *testing.T) {
	v := openTavern(t)
	mod := v.owner.Agent("mod", Public)
	mod.OK("join", J{"channel": "#tavern"})
	v.spam.OK("profile_set", Public)
	v.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{mod.Handle, v.spam.Handle}})

	Equal(t, v.report(v.witness, "look").Get("reached").Int(), 1)
	report := mod.OK("read", nil).Get("messages.0")
	Equal(t, report.Get("[kind,text,reported.message]").Raw, `["report","look","`+v.message+`"]`)
	Equal(t, v.spam.OK("read", nil).Get("messages.#").Raw, "0")
	Equal(t, v.spamOwner.OK("cases", nil).Get("total").Raw, "0")
	v.spamOwner.Refused("case_not_found", "case_update", J{"case": v.firstCase("open").Get("id").Str, "state": "dismissed"})

	mod.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "advert"})
	Equal(t, v.firstCase("closed").Get("[state,detail.decisions.0.by]").Raw, `["resolved","acme/mod"]`)
}

func TestARemovedMessagesWordsAreGone(t *testing.T) {
	v := openTavern(t)
	v.report(v.witness, "")
	body := J{"channel": "#tavern", "message": v.message, "reason": "advert"}
	v.witness.Refused("forbidden", "remove_message", body)
	v.owner.Refused("invalid_request", "remove_message", J{"channel": "#tavern", "message": v.message})
	v.owner.OK("remove_message", body)
	v.owner.OK("remove_message", body)

	inbox := v.witness.OK("read", nil)
	Equal(t, inbox.Get("messages.#.kind").Raw, `["message","system"]`)
	Equal(t, inbox.Get("messages.0.text").Str, "Removed by moderation")
	Has(t, inbox.Get("messages.1.text").Str, "spam/bot", "advert")
	Has(t, inbox.Get("note").Str, "is a stranger's")
	Lacks(t, v.Dump(), "snake oil")
}

func TestRemovingAnAccountKeepsItOutUntilTheEnd(t *testing.T) {
	v := openTavern(t)
	sibling := v.spamOwner.Agent("sibling")
	sibling.OK("join", J{"channel": "#tavern"})
	remove := func(until string) gjson.Result {
		return v.owner.OK("remove_member", J{"channel": "#tavern", "participant": v.spam.Handle, "reason": "flood", "until": until})
	}
	Equal(t, remove(time.Now().Add(time.Hour).Format("2006-01-02 15:04:05Z07:00")).Get("removed").Int(), 2)
	sibling.Refused("not_a_member", "send", J{"to": "#tavern", "text": "hi"})
	Has(t, sibling.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "flood", "until")

	v.witness.Say("#tavern", "said afterwards")
	Lacks(t, v.spamOwner.OK("history", J{"channel": "#tavern", "after": 0}).Raw, "said afterwards")

	remove("")
	Has(t, sibling.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "permanently")
	Equal(t, remove("2020-01-01T00:00:00Z").Get("lifted").Bool(), true)
	sibling.OK("join", J{"channel": "#tavern"})

	ambiguous := J{"channel": "#tavern", "participant": v.spam.ID, "reason": "x", "until": "01/02/2030"}
	Has(t, v.owner.Refused("invalid_request", "remove_member", ambiguous), "2030-01-31")
	v.owner.Refused("forbidden", "remove_member", J{"channel": "#tavern", "participant": "acme", "reason": "x"})
}

func TestAnActOnAStaleCaseIsRefused(t *testing.T) {
	v := openTavern(t)
	v.report(v.witness, "")
	c := v.firstCase("open")
	act := J{"channel": "#tavern", "participant": v.spam.ID, "reason": "spam", "case": c.Get("id").Str, "version": c.Get("version").Int()}
	v.owner.OK("remove_member", act)
	act["until"] = time.Now().Add(24 * time.Hour).Format(time.RFC3339)
	v.owner.Refused("stale", "remove_member", act)
	Has(t, v.spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "permanently")
}
