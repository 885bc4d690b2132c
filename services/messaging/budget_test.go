package messaging_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func budgetItem(owner Caller) string {
	return owner.OK("inbox", nil).Get(`items.#(kind=="budget").text`).Str
}

// usedOn is the messages and wakes of so many days ago.
func usedOn(owner, agent Caller, daysAgo int) string {
	return owner.OK("usage", J{"participant": agent.ID}).Get(fmt.Sprintf("days.%d.[messages,wakes]", wire.ActivityDays-1-daysAgo)).Raw
}

func passDay(w *World) {
	w.SQL(`UPDATE messaging.participants SET usage_day = usage_day - 1; UPDATE messaging.daily_usage SET day = day - 1`)
}

func isPending(agent Caller) bool {
	return get(agent.T, wakeURL(agent)+"?seconds=0", asJSON).Get("pending").Bool()
}

func TestASendPastTheBudgetIsRefusedUntilItIsRaisedOrTheDayTurns(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	bot, other := acme.Agent("bot"), acme.Agent("other")
	bot.Say(other.Handle, "Before there is a budget")
	set := func(messages any) J { return J{"participant": "bot", "messages": messages} }
	acme.Refused("invalid_request", "budget_set", set(-1))
	acme.Refused("invalid_request", "budget_set", J{"participant": "acme", "messages": 1})
	globex.Refused("participant_not_found", "budget_set", J{"participant": bot.ID, "messages": 1})
	globex.Refused("participant_not_found", "usage", J{"participant": bot.ID})
	bot.Refused("forbidden", "budget_set", set(9))
	acme.OK("budget_set", set(2))
	Equal(t, acme.OK("budget_set", set(2)).Get("unchanged").Bool(), true)

	last := J{"to": "acme/#all", "text": "The last", "client_id": "last"}
	sent := bot.OK("send", last).Get("message.id").Str
	tooMany := J{"to": other.Handle, "text": "One too many", "client_id": "next"}
	refusal := bot.Do("send", tooMany)
	Equal(t, refusal.Status, http.StatusTooManyRequests)
	resets := acme.OK("usage", J{"participant": "bot"}).Get("resets_at").Time()
	Has(t, refusal.Raw, "budget_spent", "Stop sending", "00:00 UTC on "+resets.Format(time.DateOnly))
	seconds, err := strconv.Atoi(refusal.Header.Get("Retry-After"))
	Check(t, err)
	Equal(t, (time.Duration(seconds)*time.Second-time.Until(resets)).Abs() < time.Minute, true)
	bot.Connect("/mcp", Sessionless).Refused("budget_spent", "tzmesh_send", tooMany)
	Equal(t, bot.OK("send", last).Get("message.id").Str, sent)
	Has(t, budgetItem(acme), "acme/bot has spent its daily budget of messages (2)")
	other.Say(bot.Handle, "It still takes messages")
	bot.OK("read", nil)

	acme.OK("budget_set", set(3))
	Equal(t, budgetItem(acme), "")
	bot.OK("send", tooMany)
	Has(t, budgetItem(acme), "(3)")
	passDay(w)
	bot.Say(other.Handle, "A new day")
	Equal(t, budgetItem(acme)+usedOn(acme, bot, 1)+usedOn(acme, bot, 0), "[3,0][1,0]")

	acme.OK("budget_set", set(1))
	Has(t, budgetItem(acme), "(1)")
	acme.OK("end", J{"participant": bot.ID})
	Equal(t, acme.OK("summary", nil).Get("inbox").Int(), 0)
}

func TestSendsAtOnceSpendExactlyTheBudget(t *testing.T) {
	t.Parallel()
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	var peers []Caller
	for i := range 4 {
		peers = append(peers, acme.Agent(fmt.Sprint("peer", i)))
	}
	acme.OK("budget_set", J{"participant": bot.ID, "messages": 5})
	var sends []<-chan Reply
	for i := range 16 {
		sends = append(sends, Later(func() Reply { return bot.Do("send", J{"to": peers[i%4].ID, "text": "Hello"}) }))
	}
	codes := map[string]int{}
	for _, send := range sends {
		codes[Receive(t, send).Get("error").Str]++
	}
	Equal(t, codes, map[string]int{"": 5, "budget_spent": 11})
	Equal(t, usedOn(acme, bot, 0), "[5,0]")
}

func TestAWakeCountsOnceAndPastTheBudgetMessagesWait(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	session, talker := acme.Register(J{}), acme.Agent("talker")
	acme.OK("budget_set", J{"participant": session.ID, "wakes": 2})
	talker.Say(session.ID, "One")
	talker.Say(session.ID, "Two")
	for range 3 {
		Equal(t, isPending(session), true)
		talker.Say("acme/#all", "Chatter wakes nobody")
	}
	Equal(t, usedOn(acme, session, 0), "[0,1]")
	acme.Say("acme/#all", "Three, from the owner")
	Equal(t, isPending(session), true)
	Has(t, budgetItem(acme), "budget of wakes (2)")
	session.OK("read", J{"ack": true})

	talker.Say("acme/#all", "More chatter")
	Equal(t, isPending(session), false)
	talker.Say(session.ID, "Four")
	Equal(t, isPending(session), false)
	hold := holding(acme, session, wakeURL(session))
	acme.OK("budget_set", J{"participant": session.ID, "wakes": 3})
	Has(t, Receive(t, hold).Raw, wire.MessageWaiting)
	Has(t, session.OK("read", J{"ack": true}).Raw, "Four")

	talker.Say(session.ID, "Five")
	socket := w.Listen(session.OK("wake_url", nil))
	Equal(t, acme.OK("participants", J{"participant": session.ID}).Get("participants.0.[wakes_spent,wakeable]").Raw, "[true]")
	passDay(w)
	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, nextLine(t, socket), wire.MessageWaiting)
	Equal(t, budgetItem(acme)+usedOn(acme, session, 1)+usedOn(acme, session, 0), "[0,3][0,1]")
}

func TestAWebhookKeepsToTheBudgetOfWakes(t *testing.T) {
	h := startHooked(t, J{"participant": "bot"})
	h.owner.OK("budget_set", J{"participant": "bot", "wakes": 1})
	for _, text := range []string{"One", "Two"} {
		h.owner.Say(h.bot.Handle, text)
		awaitDispatch(h.World)
		awaitJobs(h.World)
	}
	Equal(t, h.Next().JSON().Get("data.messages.#.seq").Raw, "[1]")
	Equal(t, len(h.Got), 0)
	h.owner.OK("budget_set", J{"participant": "bot", "wakes": nil})
	Equal(t, h.Next().JSON().Get("data.messages.#.seq").Raw, "[1,2]")
	Equal(t, usedOn(h.owner, h.bot, 0), "[0,2]")
}
