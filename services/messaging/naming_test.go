package messaging_test

import (
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestANameThatLooksLikeAnIDIsReached(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	room := acme.OK("create", J{"name": "c_review", "kind": "public"}).Get("channel.id").Str
	for _, name := range []string{"c_review", "p_review", "c_" + strings.Repeat("a", 26), "p_" + strings.Repeat("a", 26)} {
		agent := acme.Agent(name, Public, J{"global": true})
		globex.Say(name, "found you")
		OldEqual(t, agent.OK("read", nil).Get("messages.0.text"), "found you")
		OldEqual(t, globex.With("").OK("lookup", J{"handle": name}).Get("id"), agent.ID)
		OldEqual(t, globex.OK("search", J{"query": "found", "counterpart": name}).Get("messages.#"), 1)
	}
	globex.Refused("handle_taken", "register", J{"kind": "standing", "name": room, "global": true})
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
	OldEqual(t, sent.Get("delivery.stopped"), true)
	OldEqual(t, bot.OK("send", in(sent.Get("message.channel").Str, J{"text": "x"})).Get("delivery.stopped"), true)
	OldEqual(t, acme.OK("policy_preview", J{"session": acme.Register(J{}).ID, "sender": "bot"}).Get("direct"), "own_account")
}

func TestAFilterByNameCoversEveryoneWhoHadIt(t *testing.T) {
	acme := Start(t).Account("acme")
	earlier := acme.Register(J{"name": "task"})
	earlier.Say("acme", "report one")
	earlier.OK("end", nil)
	acme.Register(J{"name": "Task"}).Say("acme", "report two")
	for _, filter := range []string{"participant", "counterpart"} {
		for name, want := range map[string]int{"task": 2, "@acme/task": 2, earlier.ID: 1} {
			OldEqual(t, acme.OK("search", J{"query": "report", filter: name}).Get("messages.#"), want)
		}
	}
	OldEqual(t, acme.OK("conversations", J{"participant": "task"}).Get("total"), 2)
	OldEqual(t, acme.OK("search", J{"query": "report", "counterpart": "nobody"}).Get("messages.#"), 0)
}

func TestSearchFindsWhatAnAgentReceivedAndFiltersByChannel(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	acme.OK("create", J{"name": "room"})
	found := func(body J) string {
		body["query"] = "note"
		return acme.OK("search", body).Get("messages.#.text").Raw
	}
	acme.Say("acme/#room", "note before")
	bot.OK("join", J{"channel": "acme/#room"})
	acme.Say("acme/#room", "note during")
	direct := acme.Say(bot.ID, "note direct").Get("channel").Str
	OldEqual(t, found(J{"participant": "bot"}), `["note direct","note during"]`)
	bot.OK("leave", J{"channel": "acme/#room"})
	acme.Say("acme/#room", "note after")
	OldEqual(t, found(J{"participant": "bot", "counterpart": "acme", "channel": "#Room"}), `["note during"]`)
	OldEqual(t, found(J{"channel": "room"}), `["note after","note during","note before"]`)
	OldEqual(t, found(J{"channel": direct}), `["note direct"]`)
	acme.Refused("channel_not_found", "search", J{"query": "note", "channel": "#elsewhere"})
}

func TestOneCharacterIsASearchWhereItIsAWord(t *testing.T) {
	acme := Start(t).Account("acme")
	acme.Agent("bot").Say("acme", "我的猫很好 🎉 물고기")
	for query, want := range map[string]int{"猫": 1, " 猫 ": 1, "狗": 0, "🎉": 1, "물": 1, "猫 狗": 0} {
		OldEqual(t, []any{query, acme.OK("search", J{"query": query}).Get("messages.#")}, []any{query, want})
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
