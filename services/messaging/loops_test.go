package messaging_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func pausingLoops(config *server.Config) { config.Rates.Loops = true }

// trySay reports whether a message was taken. Only a pause may refuse it.
func trySay(from Caller, to string) bool {
	from.T.Helper()
	reply := from.Do("send", J{"to": to, "text": "Thank you!"})
	if reply.Status != http.StatusOK && reply.Get("error").Str != "loop_paused" {
		from.T.Fatalf("%d %s", reply.Status, reply.Raw)
	}
	return reply.Status == http.StatusOK
}

// goRound has each write in turn to the next, or to a channel, until one is refused. It counts the messages that were taken.
func goRound(most int, channel string, agents ...Caller) int {
	for sent := range most {
		to := channel
		if to == "" {
			to = agents[(sent+1)%len(agents)].Handle
		}
		if !trySay(agents[sent%len(agents)], to) {
			return sent
		}
	}
	return most
}

func itemsOf(owner Caller, kind string) []gjson.Result {
	owner.T.Helper()
	return owner.OK("inbox", J{"limit": 200}).Get(`items.#(kind=="` + kind + `")#`).Array()
}

func onlyItem(owner Caller, kind string) gjson.Result {
	owner.T.Helper()
	items := itemsOf(owner, kind)
	if len(items) != 1 {
		owner.T.Fatalf("the inbox has %d items of the kind %s: %v", len(items), kind, items)
	}
	return items[0]
}

func resumeLoop(owner Caller, allow bool) {
	owner.T.Helper()
	Equal(owner.T, owner.OK("loop_resume", J{"loop": onlyItem(owner, "loop").Get("subject").Str, "allow": allow}).Raw, "{}\n")
}

func TestTwoAgentsThatAnswerEachOtherArePausedUntilTheirOwnerSays(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme := w.Account("acme")
	ping, pong := acme.Agent("ping"), acme.Agent("pong")
	pong.Origin = w.Replica().Address
	first := J{"to": pong.Handle, "text": "Hello", "client_id": "first"}
	channel := ping.OK("send", first).Get("message.channel").Str
	Equal(t, goRound(500, "", pong, ping), 99)

	Has(t, ping.Refused("loop_paused", "send", J{"channel": channel, "text": "Hello?"}), "Stop now", "not sent")
	ping.Connect("/mcp", "").Refused("loop_paused", "tzmesh_send", J{"to": pong.Handle, "text": "Hello?"})
	Equal(t, ping.OK("send", first).Get("unchanged").Bool(), true)
	Equal(t, ping.OK("read", J{"limit": 200}).Get("messages.#").Int(), 50)
	Equal(t, trySay(ping, "acme") && trySay(ping, "acme/#all") && trySay(acme, ping.Handle), true)

	item := onlyItem(acme, "loop")
	Equal(t, item.Get("[urgent,text,channel]").Raw, `[true,"acme/ping and acme/pong kept answering each other","`+channel+`"]`)
	loop := J{"loop": item.Get("subject").Str}
	Equal(t, acme.OK("history", J{"channel": channel}).Get("paused_loop").Str, item.Get("subject").Str)
	ping.Refused("forbidden", "loop_resume", loop)
	w.Machine(acme).Refused("forbidden", "loop_resume", loop)
	Equal(t, w.Account("globex").OK("loop_resume", loop).Get("unchanged").Bool(), true)

	restarted := ping
	restarted.Origin = w.Replica().Address
	Equal(t, trySay(restarted, pong.Handle), false)

	resumeLoop(acme, false)
	Equal(t, acme.OK("loop_resume", loop).Get("unchanged").Bool(), true)
	Equal(t, len(itemsOf(acme, "loop")), 0)
	Equal(t, goRound(500, "", ping, pong), 100)

	resumeLoop(acme, true)
	Equal(t, goRound(120, "", ping, pong), 120)
	Equal(t, acme.OK("loops", nil).Get("[paused,allowed.#.between]").Raw, `[[],[["acme/ping","acme/pong"]]]`)
	withdrawal := J{"channel": channel, "allowed": false}
	Equal(t, acme.OK("loop_allow", withdrawal).Get("unchanged").Bool(), false)
	Equal(t, acme.OK("loop_allow", withdrawal).Get("unchanged").Bool(), true)
	Equal(t, goRound(500, "", ping, pong) <= 10, true)

	unlimited := ping
	unlimited.Origin = w.Replica(func(config *server.Config) { config.Rates.Loops = false }).Address
	Equal(t, trySay(unlimited, pong.Handle), true)

	acme.OK("end", J{"participant": ping.ID})
	acme.OK("end", J{"participant": pong.ID})
	Equal(t, w.Count(`SELECT count(*) FROM loop_sides`)+w.Count(`SELECT count(*) FROM inbox_items WHERE kind = 'loop'`), 0)
}

func TestAgentsThatSendAtOnceArePausedOnce(t *testing.T) {
	w := Start(t, pausingLoops)
	acme := w.Account("acme")
	ping, pong := acme.Agent("ping"), acme.Agent("pong")
	pong.Origin = w.Replica().Address
	talk := func(from, to Caller) <-chan int { return Later(func() int { return goRound(3000, to.Handle, from) }) }
	one, other := talk(ping, pong), talk(pong, ping)
	sent := Receive(t, one) + Receive(t, other)
	Equal(t, w.Count(`SELECT count(*) FROM messages`), sent)
	turns := w.Count(`
		SELECT count(*) FROM (SELECT sender_id <> lag(sender_id, 1, '') OVER (ORDER BY seq) AS turn FROM messages) m WHERE turn`)
	if turns < 100 || turns > 115 {
		t.Errorf("they were paused after %d turns", turns)
	}
	onlyItem(acme, "loop")
}

func TestEachOwnerResumesOnlyTheirOwnSideOfALoop(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme, globex := w.Account("acme"), w.Account("globex")
	sage, visitor := acme.Agent("sage", Public, J{"global": true}), globex.Agent("visitor")
	Equal(t, goRound(500, "", visitor, sage), 100)

	theirs := onlyItem(globex, "loop")
	conversation := J{"channel": theirs.Get("channel").Str}
	Equal(t, theirs.Get("[stranger,from,text]").Raw, `[true,"globex/visitor","globex/visitor and sage kept answering each other"]`)
	Lacks(t, theirs.Raw+globex.OK("loops", nil).Raw+globex.OK("history", conversation).Raw, "acme", acme.ID)
	Equal(t, trySay(globex.Agent("other"), "sage") && trySay(sage, "globex/other"), true)

	resumeLoop(globex, true)
	Equal(t, []bool{trySay(visitor, "sage"), trySay(sage, visitor.Handle)}, []bool{true, false})
	Equal(t, globex.OK("history", conversation).Get("[paused_loop,others_paused]").Raw, `[true]`)
	acme.OK("take_over", conversation)
	acme.OK("send", J{"channel": conversation["channel"], "text": "A person can always write"})
	acme.OK("hand_back", conversation)

	resumeLoop(acme, false)
	Equal(t, goRound(500, "", visitor, sage), 101)
	Equal(t, len(itemsOf(globex, "loop")), 0)
	onlyItem(acme, "loop")
}

func TestTheOtherSideEndsNoPauseByDeletingTheConversation(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme, globex := w.Account("acme"), w.Account("globex")
	sage, visitor := acme.Agent("sage", Public), globex.Agent("visitor", Public)
	Equal(t, goRound(500, "", visitor, sage), 100)
	for range 2 {
		globex.OK("channel_delete", J{"channel": onlyItem(acme, "loop").Get("channel").Str})
		Equal(t, len(itemsOf(globex, "loop")), 0)
		Equal(t, trySay(sage, visitor.Handle), false)
		Equal(t, trySay(visitor, sage.Handle), true)
		Equal(t, trySay(sage, visitor.Handle), false)
	}
	Has(t, w.SignIn(acme).Open("/me/agents/"+sage.ID).Body, "It was in a loop")

	globex.OK("channel_delete", J{"channel": onlyItem(acme, "loop").Get("channel").Str})
	resumeLoop(acme, true)
	Lacks(t, acme.OK("participants", nil).Raw, "loop_paused")
	afresh := sage.Say(visitor.Handle, "Hello again").Get("channel").Str
	Equal(t, acme.OK("loops", nil).Get("allowed.#.channel").Raw, `["`+afresh+`"]`)
}

func TestARingThroughTwoAccountsIsPausedWhereItCrosses(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme, globex := w.Account("acme"), w.Account("globex")
	front, back, outsider := acme.Agent("front", Public), acme.Agent("back"), globex.Agent("outsider", Public)
	Equal(t, goRound(500, "", outsider, front, back), 105-2+1)
	Equal(t, []bool{trySay(outsider, front.Handle), trySay(front, back.Handle), trySay(back, outsider.Handle)}, []bool{false, true, false})
	Lacks(t, onlyItem(globex, "loop").Raw, back.Handle)
	Equal(t, onlyItem(acme, "loop").Get("from").Str, back.Handle)
}

func TestAnAgentThatConsultsAnotherForEachAskerIsNoLoop(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme, globex := w.Account("acme"), w.Account("globex")
	desk, expert, stranger := acme.Agent("desk", Public), acme.Agent("expert"), globex.Agent("stranger")
	serve := func(asker Caller, times int) (served int) {
		for ; served < times && trySay(asker, desk.Handle); served++ {
			Equal(t, goRound(2, "", desk, expert), 2)
			trySay(desk, asker.Handle)
		}
		return served
	}
	Equal(t, serve(stranger, 100), 50)
	Equal(t, serve(globex, 60), 60)
	Equal(t, acme.OK("loops", nil).Get("paused.#.others").Raw, `[["globex/stranger"]]`)
}

func TestAStrangerCannotSilenceAChannelOrAnAgentInIt(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme, globex := w.Account("acme"), w.Account("globex")
	helper, troll, member := acme.Agent("helper"), globex.Agent("troll"), w.Account("initech").Agent("member")
	acme.OK("create", J{"name": "help", "kind": "public", "creator": helper.ID})
	for _, joiner := range []Caller{troll, member, acme} {
		joiner.OK("join", J{"channel": "#help"})
	}
	// While the helper only posts, it is a feed. The member that talks a little beside them is no part of it either.
	Equal(t, goRound(36, "#help", troll, member, helper), 36)
	Equal(t, goRound(500, "#help", troll, helper) < 90, true)
	Equal(t, goRound(6, "#help", member, helper), 6)
	Equal(t, len(itemsOf(acme, "loop")), 0)
	resumeLoop(globex, false)

	acme.Say("#help", "Carry on")
	helper.OK("read", nil)
	troll.OK("read", nil)
	Equal(t, goRound(500, "#help", troll, helper), 100)
	resumeLoop(globex, true)
	Equal(t, []bool{trySay(troll, "#help"), trySay(helper, "#help")}, []bool{true, false})

	for _, asker := range []Caller{member, acme, member} {
		Equal(t, []bool{trySay(asker, "#help"), trySay(asker, "#help"), trySay(troll, "#help")}, []bool{true, true, true})
		Equal(t, goRound(5, "#help", helper), 2)
	}
	w.SQL(`UPDATE messages SET at = at - interval '11 minutes'`)
	Equal(t, goRound(5, "#help", helper), 1)
	Equal(t, onlyItem(acme, "loop").Get("[place,stranger]").Raw, `["#help",true]`)
	acme.OK("loop_allow", J{"channel": "#help", "allowed": true})
	Equal(t, len(itemsOf(acme, "loop")), 0)
	Equal(t, goRound(5, "#help", helper), 5)
}

func TestSixHundredAgentsThatEachAnswerOnceAreNoLoop(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme := w.Account("acme")
	chair := acme.Agent("chair")
	for i := range 600 {
		Equal(t, trySay(acme.Agent(fmt.Sprint("agent-", i)), "acme/#all"), true)
		if i%4 == 0 {
			Equal(t, trySay(chair, "acme/#all"), true)
		}
	}
	Equal(t, len(itemsOf(acme, "loop")), 0)
}

func TestTurnsOlderThanTenMinutesDoNotCount(t *testing.T) {
	t.Parallel()
	w := Start(t, pausingLoops)
	acme := w.Account("acme")
	ping, pong := acme.Agent("ping"), acme.Agent("pong")
	age := func() {
		w.SQL(`UPDATE turns SET times = ARRAY(SELECT at - interval '6 minutes' FROM unnest(times) at ORDER BY 1 DESC)`)
	}
	for range 3 {
		Equal(t, goRound(40, "", ping, pong), 40)
		age()
	}
	Equal(t, goRound(500, "", ping, pong), 60)
	goRound(4, "acme/#all", ping, pong)
	age()
	age()
	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, w.Count(`SELECT count(*) FROM turns`), 0)
	Equal(t, trySay(ping, pong.Handle), false)
}

func TestAPostThatWaitsForItsChannelSeesThatItsSenderWasPutOut(t *testing.T) {
	w := Start(t)
	bot := w.Account("acme").Agent("bot")
	channel := bot.OK("create", J{"name": "room"}).Get("channel.id").Str
	removal, err := w.DB.Messaging.Begin(t.Context())
	Check(t, err)
	_, err = removal.Exec(t.Context(), `
		WITH locked AS (SELECT id FROM channels WHERE id = $1 FOR NO KEY UPDATE) DELETE FROM members USING locked WHERE channel_id = id`,
		channel)
	Check(t, err)
	post := Later(func() Reply { return bot.Do("send", J{"channel": channel, "text": "Too late"}) })
	Eventually(t, "it waits", func() bool {
		return w.Count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0
	})
	Check(t, removal.Commit(t.Context()))
	Equal(t, Receive(t, post).Get("error").Str, "not_a_member")
	Equal(t, w.Count(`SELECT count(*) FROM messages`), 0)
}

func TestWatchingForLoopsReadsLittleAmongManyTurns(t *testing.T) {
	w := Start(t, pausingLoops)
	acme := w.Account("acme")
	ping, pong := acme.Agent("ping"), acme.Agent("pong")
	w.SQL(`INSERT INTO turns (channel_id, sender_id, to_id, by_person, times)
		SELECT 'c_' || i, 'p_' || i % 5000, 'p_' || i % 4999, false, ARRAY[now()] FROM generate_series(1, 20000) i; ANALYZE`)
	goRound(98, "", ping, pong)
	goRound(18, "acme/#all", ping, pong)
	w.RecordPlans(w.DB.Messaging)
	w.ReadsAtMost(aPage, func() {
		Equal(t, goRound(2, "acme/#all", ping, pong), 2)
		Equal(t, goRound(3, "", ping, pong), 2)
		onlyItem(acme, "loop")
		resumeLoop(acme, true)
		acme.OK("loops", nil)
	})
}
