package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func trafficOf(who Caller, period string) string {
	return who.OK("traffic", J{"period": period}).Get("pairs.#.[parties.#.handle,messages]").Raw
}

func TestTrafficHasOnlyWhatItsAccountCanRead(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	bot, stranger, hidden := acme.Agent("bot", Public), globex.Agent("scout", Public), globex.Agent("hidden")
	hidden.Say("globex/scout", "between ourselves")
	channel := stranger.Say("acme/bot", "one").Get("channel").Str
	answer := bot.Say("globex/scout", "two").Get("id").Str
	Equal(t, trafficOf(acme, ""), `[[["acme/bot","globex/scout"],2]]`)
	Equal(t, trafficOf(w.Account("initech"), "day"), `[]`)
	acme.Refused("invalid_request", "traffic", J{"period": "week"})
	bot.Refused("forbidden", "traffic", nil)

	acme.OK("erase", J{"message": answer})
	Equal(t, trafficOf(acme, " Hour "), `[[["acme/bot","globex/scout"],1]]`)
	acme.OK("block", J{"participant": "globex/scout"})
	Equal(t, trafficOf(acme, "hour"), `[]`)
	acme.OK("block", J{"participant": "globex/scout", "lift": true})
	Equal(t, trafficOf(acme, "hour"), `[[["acme/bot","globex/scout"],1]]`)
	// The other side's words are hidden at once, and wiped later.
	globex.OK("channel_delete", J{"channel": channel})
	Equal(t, trafficOf(acme, "hour"), `[]`)
	Equal(t, trafficOf(globex, "hour"), `[[["globex/hidden","globex/scout"],1]]`)
}

func TestTrafficCountsEachPeriodAsCountingOneByOneDoes(t *testing.T) {
	w := Start(t)
	acme, random := w.Account("acme"), rand.New(rand.NewPCG(19, 3))
	acme.Agent("hub")
	for i := range 33 {
		channel := acme.Agent(fmt.Sprint("agent-", i)).Say("acme/hub", "hello").Get("channel").Str
		count, gap := 1+random.IntN(1<<random.IntN(10)), 7+random.IntN(1<<random.IntN(16))
		w.SQL(`
			WITH added AS (
				INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
				SELECT channel_id, n, id || n, at - ($2 - n) * ($3::int + 0.37) * interval '1 second', sender_id, kind, text
				FROM messaging.messages, generate_series(2, $2::int) n WHERE channel_id = $1
			), aged AS (
				UPDATE messaging.messages SET at = at - interval '100 years' WHERE channel_id = $1 AND $2 > 1
			)
			UPDATE messaging.channels SET last_seq = $2 WHERE id = $1`, channel, count, gap)
	}
	for _, period := range []string{"hour", "day"} {
		const counted = `SELECT least(count(*), 100) FROM messaging.messages WHERE channel_id = $1 AND at > now() - ('1 ' || $2)::interval`
		traffic := acme.OK("traffic", J{"period": period})
		Equal(t, traffic.Get("[pairs.#,more,pairs.0.parties.0.handle]").Raw, `[30,3,"acme/agent-32"]`)
		for _, pair := range traffic.Get("pairs").Array() {
			// A message may leave the period between the two counts.
			gone := int(pair.Get("messages").Int()) - w.Count(counted, pair.Get("channel").Str, period)
			Equal(t, gone == 0 || gone == 1, true)
		}
	}
}

func TestLastWordsFollowMessagesAndGoWithThem(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	bot := acme.Agent("bot")
	words := func() string {
		w.CatchUp()
		return acme.OK("participants", J{"participant": "bot", "last_words": true}).Get("participants.0.last_words.[text,asks]").Raw
	}
	Equal(t, words(), "[]")
	question := bot.OK("send", J{"to": "acme", "text": "May I?", "choices": []string{"Yes", "No"}}).Get("message")
	Equal(t, words(), `["May I?",true]`)
	w.Machine(acme).Refused("forbidden", "participants", J{"last_words": true})
	acme.OK("send", J{"channel": question.Get("channel").Str, "text": "Yes", "reply_to": question.Get("id").Str})
	Equal(t, words(), `["May I?"]`)
	acme.OK("erase", J{"message": question.Get("id").Str})
	Equal(t, words(), "[]")

	globex.OK("create", J{"name": "den", "kind": "public"})
	bot.OK("join", J{"channel": "#den"})
	spam := bot.Say("#den", "Buy now").Get("id").Str
	Equal(t, words(), `["Buy now"]`)
	globex.OK("remove_message", J{"channel": "#den", "message": spam, "reason": "Spam"})
	Equal(t, words(), "[]")
}
