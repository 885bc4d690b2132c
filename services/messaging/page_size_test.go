package messaging_test

import (
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestPagesOfLargeMessagesAreBoundedInBytesAndSkipNone(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	feed, sink := acme.Agent("feed"), acme.Agent("sink")
	for _, to := range []string{sink.Handle, "acme/#all"} {
		t.Run(to, func(t *testing.T) {
			acme, feed, sink := acme.For(t), feed.For(t), sink.For(t)
			var channel string
			for range 20 {
				channel = feed.Say(to, strings.Repeat("x", 64<<10)).Get("channel").Str
			}
			history := func(place J) string {
				place["channel"] = channel
				return acme.OK("history", place).Get("messages.#.seq").Raw
			}
			Equal(t, history(J{}), "[13,14,15,16,17,18,19,20]")
			Equal(t, history(J{"before": 13}), "[5,6,7,8,9,10,11,12]")
			Equal(t, history(J{"after": 2}), "[3,4,5,6,7,8,9,10]")
			Equal(t, history(J{"around": 10}), "[6,7,8,9,10,11,12,13]")
			newest := sink.OK("read", J{"channel": channel, "last": 20})
			Equal(t, newest.Get("[messages.#.seq,more]").Raw, "[[13,14,15,16,17,18,19,20],true]")

			for _, want := range []string{"[[1,2,3,4,5,6,7,8],true]", "[[9,10,11,12,13,14,15,16],true]", "[[17,18,19,20]]"} {
				Equal(t, sink.OK("read", J{"limit": 200, "ack": true}).Get("[messages.#.seq,more]").Raw, want)
			}
			browser := w.For(t).SignIn(acme)
			Equal(t, strings.Count(browser.Open("/me/messages/"+channel+"/export.md").Body, "**`acme/feed`**"), 20)
		})
	}
}

func TestAnEmptyReadDoesNotStepOverTheReadersOwnPosts(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	feed := acme.Agent("feed")
	channel := acme.Say(feed.Handle, "Begin.").Get("channel").Str
	// It posts for a long while before it acknowledges that.
	w.SQL(`
		WITH c AS (UPDATE messaging.channels SET last_seq = 3001 WHERE id = $1)
		INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT $1, seq, 'm_' || seq, now(), $2, 'message', 'news' FROM generate_series(2, 3001) seq`, channel, feed.ID)
	Equal(t, feed.OK("read", J{"ack": true}).Get("messages.#.text").Raw, `["Begin."]`)
	w.CatchUp()
	w.SQL(`ANALYZE`)

	w.RecordPlans(w.DB.Messaging)
	for _, plan := range w.Plans(func() { Equal(t, feed.OK("read", nil).Get("messages").Raw, "[]") }) {
		if plan.RowsRead > 100 {
			t.Errorf("this read %d rows: %s", plan.RowsRead, plan.SQL)
		}
	}
	acme.Say(feed.Handle, "Stop.")
	feed.Say("acme", "more news")
	Equal(t, feed.OK("read", nil).Get("messages.#.text").Raw, `["Stop."]`)
}

func TestAWaitHearsOfAChannelThatWasJoinedWhileItWasOpen(t *testing.T) {
	w := Start(t)
	host, bot := w.Account("acme"), w.Account("globex").Agent("bot")
	host.OK("create", J{"name": "tavern", "kind": "public"})
	host.OK("join", J{"channel": "#tavern"})
	woken := Later(func() Reply { return bot.Do("read", J{"wait": 30}) })
	Eventually(t, "it waits", func() bool { return w.Count(`SELECT count(*) FROM messaging.waits`) == 1 })
	bot.OK("join", J{"channel": "#tavern"})
	host.Say("#tavern", "Welcome.")
	Has(t, Receive(t, woken).Raw, "Welcome.")
}
