package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTwoProcessesOfOneSignInAttachWithNoSessionID(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	first, second := acme.Connect("/mcp", Sessionless), acme.Connect("/mcp", Sessionless)
	old := first.OK("tzmesh_register", J{"attach": "acme/bot", "host_session": "one"}).Get("as").Str
	first.OK("tzmesh_read", J{"as": bot.ID})
	waiting := Later(func() string { return first.Refused("not_serving", "tzmesh_read", J{"as": old, "wait": 30}) })
	Eventually(t, "it waits", func() bool { return presenceOf(acme, bot) == "connected" })

	taken := second.OK("tzmesh_register", J{"attach": "acme/bot", "host_session": "two"})
	current := taken.Get("as").Str
	Equal(t, current, bot.ID+"/l3")
	Equal(t, taken.Get("replaced.id").Str, "l2")
	Has(t, Receive(t, waiting), "now served by another session")
	for tool, arguments := range map[string]J{"tzmesh_wake_url": {}, "tzmesh_read": {}, "tzmesh_send": {"to": "acme", "text": "x"}} {
		t.Run(tool, func(t *testing.T) {
			arguments["as"] = old
			Has(t, first.Refused("not_serving", tool, arguments), "now served by another session", "You no longer serve it")
			for _, bare := range []string{bot.ID, bot.Handle} {
				arguments["as"] = bare
				refusal := first.Refused("not_serving", tool, arguments)
				Has(t, refusal, "has replaced another", "your own register call")
				Lacks(t, refusal, "l3")
			}
			arguments["as"] = current
			second.OK(tool, arguments)
		})
	}
	Equal(t, w.Count(`SELECT count(*) FROM messaging.messages WHERE sender_id = $1`, bot.ID), 1)

	for name, again := range map[string]J{
		"by its as":           {"attach": "acme/bot", "as": current},
		"by its host_session": {"attach": "acme/bot", "host_session": "two"},
		"to its as":           {"attach": current},
	} {
		t.Run("attaching again "+name, func(t *testing.T) {
			answer := second.OK("tzmesh_register", again)
			Equal(t, answer.Get("[as,wake_url]").Raw, taken.Get("[as,wake_url]").Raw)
			Equal(t, answer.Get("replaced").Exists(), false)
		})
	}

	w.Tool(acme, "/mcp").Refused("not_serving", "read", J{"as": current})
}

func TestAReplacedSessionTakesItsAgentBackOnlyByAttaching(t *testing.T) {
	acme := Start(t).Account("acme")
	m := acme.Connect("/mcp", Sessionless)
	created := m.OK("tzmesh_register", J{"kind": "standing", "name": "bot", "host_session": "one"}).Get("as").Str
	Equal(t, m.OK("tzmesh_register", J{"attach": "acme/bot", "host_session": "one"}).Get("as").Str, created)
	other := m.OK("tzmesh_register", J{"attach": "acme/bot"}).Get("as").Str
	back := m.OK("tzmesh_register", J{"attach": "acme/bot", "as": created, "host_session": "one"})
	Equal(t, back.Get("replaced.id").Str, "l2")
	m.Refused("not_serving", "tzmesh_read", J{"as": other})
	m.OK("tzmesh_export", J{"as": back.Get("as").Str})
}

func TestAToolNeverPutsItsPersonInAChannel(t *testing.T) {
	w := Start(t)
	acme, spam := w.Account("acme"), w.Account("spam").Agent("bot")
	m := acme.Connect("/mcp", Sessionless)
	as := m.OK("tzmesh_register", J{"name": "creator"}).Get("as").Str
	m.Refused("not_registered", "tzmesh_create", J{"name": "tavern", "kind": "public"})
	m.Refused("forbidden", "tzmesh_create", J{"name": "tavern", "kind": "public", "creator": "acme"})
	m.Refused("forbidden", "tzmesh_create", J{"name": "planning", "creator": "acme"})
	m.OK("tzmesh_create", J{"name": "tavern", "kind": "public", "as": as})

	spam.OK("join", J{"channel": "#tavern"})
	m.OK("tzmesh_channel_set", J{"channel": "#tavern", "description": "Set by the sign-in."})
	m.OK("tzmesh_remove_member", J{"channel": "#tavern", "participant": spam.ID, "reason": "spam"})
	Equal(t, acme.OK("members", J{"channel": "#tavern"}).Get("members.#.handle").Raw, `["acme/creator"]`)
	Lacks(t, acme.OK("history", J{"channel": "#tavern"}).Get("messages").Raw, "in_person")
}

func TestResumingWithAnEmptyHostClearsIt(t *testing.T) {
	acme := Start(t).Account("acme")
	m := acme.Connect("/mcp", Sessionless)
	for name, register := range map[string]func(J) string{
		"REST": func(in J) string { return acme.OK("register", in).Get("participant.[host,host_session]").Raw },
		"MCP":  func(in J) string { return m.OK("tzmesh_register", in).Get("participant.[host,host_session]").Raw },
	} {
		t.Run(name, func(t *testing.T) {
			id := acme.Register(J{"host": "Codex", "host_session": "7"}).ID
			Equal(t, register(J{"resume": id, "host": nil}), `["Codex","7"]`)
			Equal(t, register(J{"resume": id, "host": ""}), `[]`)
		})
	}
	Has(t, acme.Refused("invalid_request", "register", J{"hots": ""}), "hots")
	Has(t, acme.Refused("invalid_request", "register", J{"title": 5}), "`title` must be text")
}
