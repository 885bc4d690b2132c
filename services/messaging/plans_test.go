package messaging_test

import (
	_ "embed"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

//go:embed testdata/skewed.sql
var skewedRows string

// What a statement may read. Most read about a page. Some go once through what the busiest agent or account has.
const (
	aPage    = 1000
	onceOrSo = 4 * 5000
)

func TestHotCallsReadLittleOfSkewedData(t *testing.T) {
	v := openTavern(t)
	bot, session := v.owner.Agent("bot", Public), v.owner.Register(J{"name": "task"})
	v.SQL(strings.NewReplacer(":acme", "'"+v.owner.ID+"'", ":bot", "'"+bot.ID+"'", ":spam", "'"+v.spam.ID+"'").Replace(skewedRows))
	machine, colleague := v.Machine(v.owner), v.Account("colleague")
	project := v.owner.OK("POST /api/mesh/project", J{"name": "Payments"}).Get("data.id").Str
	v.owner.In(project).Admit(colleague, "member")
	worker := machine.Working(project, "worker")
	v.owner.OK("invite", J{"channel": v.owner.OK("create", J{"name": "crew"}).Get("channel.id").Str, "participant": "colleague"})
	colleague.OK("join", J{"channel": "acme/#crew"})
	v.owner.OK("profile_set", J{"participant": bot.ID, "team": "acme/#crew"})
	v.SQL(`ANALYZE`)
	v.CatchUp()
	v.RecordPlans(v.DB.Messaging)

	for _, c := range []struct {
		name  string
		by    Caller
		call  string
		body  J
		limit int64
	}{
		{"the overview", v.owner, "activity", nil, onceOrSo},
		{"unattended agents", v.owner, "participants", J{"presence": "unattended", "limit": 5}, onceOrSo},
		{"the sidebar", v.owner, "summary", nil, aPage},
		{"agents by name", v.owner, "participants", J{"limit": 50, "activity": true}, aPage},
		{"agents by age", v.owner, "participants", J{"limit": 50, "order": "newest"}, aPage},
		{"agents by activity", v.owner, "participants", J{"limit": 50, "order": "activity"}, onceOrSo},
		{"agents by need", v.owner, "participants", J{"limit": 24, "order": "need", "last_words": true}, onceOrSo},
		{"last words", v.owner, "participants", J{"participant": "bot", "last_words": true}, aPage},
		{"the map of an hour", v.owner, "traffic", nil, aPage},
		{"the map of a day", v.owner, "traffic", J{"period": "day"}, aPage},
		{"sessions by state", v.owner, "participants", J{"limit": 20, "state": "any", "order": "state"}, aPage},
		{"a session's report", machine, "session_report", J{"host": "Codex", "host_session": "old-7", "state": "working"}, aPage},
		{"its first", machine, "session_report", J{"host": "Codex", "host_session": "new", "state": "working"}, aPage},
		{"keys", v.owner, "keys", nil, aPage},
		{"conversations", v.owner, "conversations", nil, aPage},
		{"an agent's conversations", v.owner, "conversations", J{"participant": "bot"}, onceOrSo},
		{"a long conversation", v.owner, "history", J{"channel": "c_1", "limit": 100}, aPage},
		{"a channel", v.owner, "history", J{"channel": "#tavern", "limit": 100}, aPage},
		{"channels", v.owner, "channels", nil, aPage},
		{"one name in the directory", v.owner, "directory", J{"handle": "acme/bot"}, aPage},
		{"a search", v.owner, "search", J{"query": "snake"}, aPage},
		{"a search's names", v.owner, "names", J{"query": "bot", "limit": 5}, onceOrSo},
		{"the audit log", v.owner, "audit", nil, aPage},
		{"the queue", v.owner, "cases", nil, aPage},
		{"the queue by reports", v.owner, "cases", J{"order": "reports"}, aPage},
		{"an account's cases", v.owner, "cases", J{"sender": "spam", "order": "newest"}, aPage},
		{"a case", v.owner, "cases", J{"case": "case_2"}, aPage},
		{"a dismissal", v.owner, "case_update", J{"case": "case_3", "state": "dismissed"}, aPage},
		{"decisions", v.owner, "decisions", nil, aPage},
		{"a send by the busy agent", bot, "send", J{"to": "peer-2/peer", "text": "hello"}, aPage},
		{"a send to it", session, "send", J{"to": "acme/bot", "text": "hello"}, aPage},
		{"a read of one conversation", bot, "read", J{"channel": "c_1", "ack": true}, aPage},
		{"an ack", bot, "ack", J{"channel": "c_3", "seq": 1}, aPage},
		{"a read of all", bot, "read", J{"ack": true}, onceOrSo},
		{"a session's read", session, "read", J{"ack": true}, aPage},
		{"conversations for the person", v.owner, "conversations", J{"for_you": true}, aPage},
		{"conversations for the person, by handle", v.owner, "conversations", J{"for_you": true, "query": "a"}, aPage},
		{"the inbox", v.owner, "inbox", nil, aPage},
		{"a long run of mentions", v.owner, "inbox", J{"item": "mention-" + v.tavernID()}, aPage},
		{"marking unread", v.owner, "mark_unread", J{"channel": "c_1", "seq": 2}, aPage},
		{"marking read", v.owner, "mark_read", J{"channel": "c_1"}, aPage},
		{"muting", v.owner, "mute", J{"channel": "c_1", "muted": true}, aPage},
		{"a mention", v.spam, "send", J{"to": "#tavern", "text": "@acme"}, aPage},
		{"writing in person", v.owner, "send", J{"to": "acme/bot", "text": "hello"}, aPage},
		{"marking all read", v.owner, "mark_all_read", nil, onceOrSo},
		{"erasing", v.owner, "erase", J{"message": bot.Say("peer-2/peer", "oops").Get("id").Str}, aPage},
		{"deleting a conversation", v.owner, "channel_delete", J{"channel": "c_9"}, aPage},
		{"teammates", colleague, "teammates", J{"project": project}, aPage},
		{"a send to a teammate's session", colleague, "send", J{"to": worker.Handle, "text": "hello"}, aPage},
		{"its read", worker, "read", nil, aPage},
		{"who reaches the busy agent", v.owner, "reach", J{"participant": "bot"}, aPage},
		{"shared agents", colleague, "shared_agents", nil, aPage},
		{"a shared agent's conversations", colleague, "shared_conversations", J{"participant": bot.ID}, onceOrSo},
		{"one of them", colleague, "shared_history", J{"channel": "c_1"}, aPage},
		{"a preview", v.owner, "policy_preview", J{"session": "task", "sender": "bot"}, aPage},
	} {
		t.Run(c.name, func(t *testing.T) {
			v.For(t).ReadsAtMost(c.limit, func() { c.by.For(t).OK(c.call, c.body) })
		})
	}
	t.Run("catching up", func(t *testing.T) {
		v.For(t).ReadsAtMost(aPage, func() {
			v.spam.For(t).Say("#tavern", "@acme again")
			session.For(t).Say("acme", "done")
			v.For(t).CatchUp()
		})
	})
	t.Run("a wake", func(t *testing.T) {
		v.For(t).ReadsAtMost(aPage, func() { Has(t, get(t, wakeURL(bot)+"?seconds=1").Raw, waitingSentence) })
	})
}
