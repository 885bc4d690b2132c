package messaging_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestANameThatLooksLikeAnIDIsReached(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	channel := acme.OK("create", J{"name": "c_review", "kind": "public"}).Get("channel.id").Str
	for _, name := range []string{"c_review", "p_review", "c_" + strings.Repeat("a", 26), "p_" + strings.Repeat("a", 26)} {
		t.Run(name, func(t *testing.T) {
			agent := acme.Agent(name, Public, J{"global": true})
			globex.Say(name, "found you")
			Equal(t, agent.OK("read", nil).Get("messages.0.text").Str, "found you")
			Equal(t, globex.With("").OK("lookup", J{"handle": name}).Get("id").Str, agent.ID)
			Equal(t, globex.OK("search", J{"query": "found", "counterpart": name}).Get("messages.#").Int(), 1)
		})
	}
	globex.Refused("handle_taken", "register", J{"kind": "standing", "name": channel, "global": true})
}

func TestAFailedSendSuggestsTheSendersOwnMatch(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot, reviewer := acme.Agent("bot"), acme.Agent("Reviewer")
	acme.OK("create", J{"name": "plans"})
	for _, to := range []string{"reviewer", "@acem/reviewer"} {
		Has(t, bot.Refused("participant_not_found", "send", J{"to": to, "text": "x"}), "Did you mean acme/Reviewer?")
	}
	Has(t, bot.Refused("channel_not_found", "send", J{"to": "#plans", "text": "x"}), "Did you mean acme/#plans?")
	Lacks(t, w.Account("globex").Refused("participant_not_found", "send", J{"to": "acme/reviewer", "text": "x"}), "Did you mean")

	acme.OK("agent_stop", J{"participants": []string{reviewer.ID}})
	sent := bot.OK("send", J{"to": reviewer.Handle, "text": "x"})
	Equal(t, sent.Get("delivery.stopped").Bool(), true)
	Equal(t, bot.OK("send", in(sent.Get("message.channel").Str, J{"text": "x"})).Get("delivery.stopped").Bool(), true)
	Equal(t, acme.OK("policy_preview", J{"session": acme.Register(J{}).ID, "sender": "bot"}).Get("direct").Str, "own_account")
}

func TestAFilterByNameCoversEveryoneWhoHadIt(t *testing.T) {
	acme := Start(t).Account("acme")
	earlier := acme.Register(J{"name": "task"})
	earlier.Say("acme", "report one")
	earlier.OK("end", nil)
	acme.Register(J{"name": "Task"}).Say("acme", "report two")
	for _, filter := range []string{"participant", "counterpart"} {
		for name, want := range map[string]int{"task": 2, "@acme/task": 2, earlier.ID: 1} {
			Equal(t, acme.OK("search", J{"query": "report", filter: name}).Get("messages.#").Raw, strconv.Itoa(want))
		}
	}
	Equal(t, acme.OK("conversations", J{"participant": "task"}).Get("total").Int(), 2)
	Equal(t, acme.OK("search", J{"query": "report", "counterpart": "nobody"}).Get("messages.#").Raw, "0")
}

func TestSearchFindsWhatAnAgentReceivedAndFiltersByChannel(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	acme.OK("create", J{"name": "planning"})
	found := func(body J) string {
		body["query"] = "note"
		return acme.OK("search", body).Get("messages.#.text").Raw
	}
	acme.Say("acme/#planning", "note before")
	bot.OK("join", J{"channel": "acme/#planning"})
	acme.Say("acme/#planning", "note during")
	direct := acme.Say(bot.ID, "note direct").Get("channel").Str
	Equal(t, found(J{"participant": "bot"}), `["note direct","note during"]`)
	bot.OK("leave", J{"channel": "acme/#planning"})
	acme.Say("acme/#planning", "note after")
	Equal(t, found(J{"participant": "bot", "counterpart": "acme", "channel": "#Planning"}), `["note during"]`)
	Equal(t, found(J{"channel": "planning"}), `["note after","note during","note before"]`)
	Equal(t, found(J{"channel": direct}), `["note direct"]`)
	acme.Refused("channel_not_found", "search", J{"query": "note", "channel": "#elsewhere"})
}

func TestOneCharacterIsASearchWhereItIsAWord(t *testing.T) {
	acme := Start(t).Account("acme")
	acme.Agent("bot").Say("acme", "我的猫很好 🎉 물고기")
	for query, want := range map[string]int{"猫": 1, " 猫 ": 1, "狗": 0, "🎉": 1, "물": 1, "猫 狗": 0} {
		t.Run(query, func(t *testing.T) {
			Equal(t, acme.For(t).OK("search", J{"query": query}).Get("messages.#").Raw, strconv.Itoa(want))
		})
	}
}

func TestAnInvalidGuestMessageSpendsNoAllowance(t *testing.T) {
	one := limit.Rate{PerSecond: 0.001, Burst: 1}
	acme := Start(t, func(c *server.Config) { c.Rates.Guest, c.Rates.GuestSend = one, one }).Account("acme")
	desk, nobody := acme.Agent("desk", Public, J{"admits": "everyone"}), acme.With("")
	nobody.Refused("invalid_request", "guest", J{"to": desk.Handle, "text": " "})
	guest := acme.With(nobody.OK("guest", J{"to": desk.Handle, "text": "hello"}).Get("secret").Str)
	guest.Refused("invalid_request", "send", J{"to": desk.Handle, "text": ""})
	guest.Say(desk.Handle, "again")
	guest.Refused("rate_limited", "send", J{"to": desk.Handle, "text": "x"})
}
