package messaging_test

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestARepeatedWriteSaysThatItChangedNothingAndLeavesNoRecord(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	bot := acme.Agent("bot")
	w.Account("carol").OK("summary", nil)
	bob.OK("summary", nil)
	const channel = "acme/#planning"
	for _, write := range []struct {
		call string
		body J
	}{
		{"create", J{"name": "planning", "client_id": "once"}},
		{"join", in(channel, J{"as": bot.ID})},
		{"channel_set", in(channel, J{"description": " Dates. "})},
		{"channel_set", in(channel, J{"posters": []string{bot.ID}})},
		{"role_set", in(channel, J{"participant": bot.ID, "role": "poster", "holds": false})},
		{"send", in(channel, J{"text": "x", "client_id": "once"})},
		{"invite", in(channel, J{"participant": "bob"})},
		{"withdraw", in(channel, J{"participant": "bob"})},
		{"invite", in(channel, J{"participant": "bob"})},
		{"put_out", in(channel, J{"participant": "bob"})},
		{"leave", in(channel, J{"as": bot.ID})},
		{"profile_set", J{"participant": bot.ID, "website": "example.com"}},
		{"agent_stop", J{"all": true}},
		{"agent_start", J{"all": true}},
		{"block", J{"participant": "carol"}},
		{"block", J{"participant": "carol", "lift": true}},
		{"interrupt_policy", J{"mentions": true}},
		{"end", J{"participant": bot.ID, "listener": "l1"}},
		{"end", J{"participant": bot.ID}},
	} {
		t.Run(write.call, func(t *testing.T) {
			acme := acme.For(t)
			entries := acme.OK("audit", nil).Get("total").Int()
			first, second := acme.OK(write.call, write.body), acme.OK(write.call, write.body)
			added := acme.OK("audit", nil).Get("total").Int() - entries
			Equal(t, first.Get("unchanged").Bool(), false)
			Equal(t, second.Get("unchanged").Bool(), true)
			Equal(t, added, 1)
		})
	}
	acme.Refused("name_taken", "create", J{"name": "planning", "client_id": "another"})
	agent := J{"kind": "standing", "name": "twice", "program_secret": true, "client_id": "key"}
	acme.OK("register", agent)
	acme.Refused("already_done", "register", agent)
}

func TestOfTwentySimultaneousEditsOneWins(t *testing.T) {
	acme := Start(t).Account("acme")
	acme.OK("create", J{"name": "planning"})
	objects := map[string]J{"profile_set": {"participant": acme.Agent("bot").ID}, "channel_set": {"channel": "acme/#planning"}}
	for call, object := range objects {
		t.Run(call, func(t *testing.T) {
			acme := acme.For(t)
			expected := J{"description": acme.OK(call, object).Get("versions.description").Str}
			var replies []<-chan Reply
			for i := range 20 {
				body := J{"description": fmt.Sprint("edit ", i), "expected_versions": expected}
				maps.Copy(body, object)
				replies = append(replies, Later(func() Reply { return acme.Do(call, body) }))
			}
			outcomes := map[string]int{}
			for _, reply := range replies {
				outcomes[Receive(t, reply).Get("error").Str]++
			}
			Equal(t, outcomes, map[string]int{"": 1, "stale": 19})
		})
	}
}

func TestAnAIToolsEditsExpectVersionsToo(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	tool := w.Tool(acme, "/mcp").Connect("/mcp", WithSessions)
	id := tool.OK("tzmesh_register", J{}).Get("participant.id").Str
	seen := tool.OK("tzmesh_profile_set", J{"title": "first"}).Get("versions").Value()
	acme.OK("profile_set", J{"participant": id, "title": "the owner's"})
	tool.Refused("stale", "tzmesh_profile_set", J{"title": "second", "expected_versions": seen})
	Equal(t, tool.OK("tzmesh_profile_set", J{"description": "x", "expected_versions": seen}).Get("participant.title").Str, "the owner's")
}

func TestABriefListHasTheAccountsTrueChoices(t *testing.T) {
	acme := Start(t).Account("acme")
	acme.Agent("bot")
	Equal(t, acme.OK("participants", J{"brief": true}).Get("account.[handle,public,unlisted]").Raw, `["acme",true,true]`)
}

func TestEveryNumberAndTimeIsBounded(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	channel := acme.Say(bot.ID, "hello").Get("channel").Str
	for _, n := range []int64{-1, math.MaxInt32 + 1, math.MaxInt64, math.MinInt64} {
		for _, field := range []string{"limit", "last", "wait"} {
			bot.Refused("invalid_request", "read", in(channel, J{field: n}))
		}
		bot.Refused("invalid_request", "ack", in(channel, J{"seq": n}))
		bot.Refused("invalid_request", "send", in(channel, J{"text": "x", "wait": n}))
		bot.Refused("invalid_request", "profile_set", J{"capacity": n})
		acme.Refused("invalid_request", "register", J{"kind": "standing", "name": "x", "capacity": n})
		for call, body := range map[string]J{
			"participants": {}, "keys": {}, "channels": {}, "conversations": {}, "directory": {},
			"members": {"channel": "acme/#all"}, "history": {"channel": channel}, "search": {"query": "hello"},
		} {
			body["limit"] = n
			acme.Refused("invalid_request", call, body)
		}
		for _, field := range []string{"before", "after", "around"} {
			Equal(t, acme.OK("history", in(channel, J{field: n})).Get("total").Int(), 1)
		}
	}
	for at, later := range map[string]int{"9999-12-31T23:59:00-05:00": 0, "0000-01-01T00:00:00+14:00": 1} {
		Equal(t, acme.OK("history", in(channel, J{"from": at})).Get("messages.#").Int(), 1)
		Equal(t, acme.OK("search", J{"query": "hello", "from": at}).Get("messages.#").Raw, strconv.Itoa(later))
		Equal(t, acme.OK("search", J{"query": "hello", "until": at}).Get("messages.#").Raw, strconv.Itoa(1-later))
	}
}
