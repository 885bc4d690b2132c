package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnOwnerTakesOverAConversationAndHandsItBack(t *testing.T) {
	w := Start(t)
	acme, visitor := w.Account("acme"), w.Account("globex").Agent("visitor")
	sage := acme.Agent("sage", Public, J{"global": true})
	channel := visitor.Say("sage", "I want a refund").Get("channel").Str
	conversation, reply := J{"channel": channel}, J{"channel": channel, "text": "Refunded", "client_id": "one"}
	Has(t, acme.Refused("not_a_member", "send", reply), "Take it over")

	Equal(t, acme.OK("take_over", conversation).Get("handle").Str, "sage")
	Equal(t, acme.OK("take_over", conversation).Get("unchanged").Bool(), true)
	Equal(t, isWoken(w, sage), false)
	Equal(t, sage.OK("read", nil).Get("messages").Raw, "[]")
	Has(t, sage.Refused("taken_over", "read", J{"channel": channel, "last": 5}), "Your owner has taken over")
	sage.Refused("taken_over", "send", reply)
	sage.Refused("taken_over", "send", J{"to": visitor.Handle, "text": "No refunds"})
	acme.Refused("taken_over", "send", J{"as": sage.ID, "channel": channel, "text": "No refunds"})

	sent := acme.OK("send", reply).Get("message.id").Str
	Equal(t, acme.OK("send", reply).Get("[message.id,unchanged]").Raw, `["`+sent+`",true]`)
	theirs := visitor.OK("read", J{"ack": true})
	Equal(t, theirs.Get("messages.#.[sender,in_person,your_person,text]").Raw, `[["sage",true,"Refunded"]]`)
	export := visitor.OK("export", nil)
	Equal(t, export.Get(`channels.#(kind=="direct").messages.1.in_person`).Bool(), true)
	Lacks(t, theirs.Raw+export.Raw+visitor.OK("members", conversation).Raw, "acme", acme.ID)
	Equal(t, acme.OK("history", conversation).Get("messages.1.in_person").Bool(), true)

	visitor.Say("sage", "And my other order?")
	Equal(t, isWoken(w, sage), false)
	hold := holding(acme, sage, wakeURL(sage))
	acme.OK("hand_back", conversation)
	Has(t, Receive(t, hold).Raw, waitingSentence)
	Equal(t, acme.OK("hand_back", conversation).Get("unchanged").Bool(), true)
	Equal(t, acme.OK("send", reply).Get("unchanged").Bool(), true)
	read := sage.OK("read", J{"ack": true})
	Equal(t, read.Get("messages.#.text").Raw, `["And my other order?"]`)
	Equal(t, read.Get("earlier.#.[text,your_person]").Raw, `[["I want a refund"],["Refunded",true]]`)
	Has(t, read.Get("note").Str, "answer only `messages`")
	Equal(t, sage.OK("send", reply).Get("unchanged").Bool(), false)
	visitor.Say("sage", "Thanks")
	Equal(t, sage.OK("read", nil).Get("earlier").Exists(), false)
}

func TestOnlyThePersonTakesOverAndNotForEver(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	bot := acme.Agent("bot", Public)
	conversation := J{"channel": globex.Say(bot.Handle, "Hello").Get("channel").Str}
	bot.Refused("forbidden", "take_over", conversation)
	w.Machine(acme).Refused("forbidden", "take_over", conversation)
	w.Account("initech").Refused("channel_not_found", "take_over", conversation)
	globex.Refused("invalid_request", "take_over", conversation)
	acme.Refused("invalid_request", "take_over", J{"channel": "acme/#all"})
	acme.Refused("invalid_request", "take_over", J{"channel": acme.Agent("own").Say(bot.Handle, "Hi").Get("channel").Str})
	bot.OK("read", J{"ack": true})

	acme.OK("take_over", conversation)
	Equal(t, acme.OK("history", conversation).Get("parties.0.taken_over_until").Exists(), true)
	Lacks(t, globex.OK("history", conversation).Raw, "taken_over")
	acme.OK("profile_set", J{"participant": bot.ID, "queue": false})
	globex.Say(bot.Handle, "The owner is listening, if the agent is not")
	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, isWoken(w, bot), false)
	w.SQL(`UPDATE messaging.members SET taken_over_until = taken_over_until - interval '61 minutes'`)
	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, isWoken(w, bot), true)

	acme.OK("take_over", conversation)
	acme.OK("end", J{"participant": bot.ID})
	acme.Refused("not_a_member", "send", J{"channel": conversation["channel"], "text": "Still there?"})
	acme.Refused("participant_not_found", "take_over", conversation)
}

// The model is the messages that neither the agent has acknowledged nor the owner has written after.
func TestEachMessageIsLeftToEitherTheOwnerOrTheAgent(t *testing.T) {
	w := Start(t)
	acme, visitor, random := w.Account("acme"), w.Account("globex").Agent("visitor"), rand.New(rand.NewPCG(2, 7))
	bot := acme.Agent("bot", Public)
	channel := visitor.Say(bot.Handle, "first").Get("channel").Str
	pending, takenOver, ownersLast := []string{"first"}, false, ""
	for step := range 120 {
		text := fmt.Sprint("message ", step)
		switch action := random.IntN(4); {
		case action == 0:
			visitor.Say(bot.Handle, text)
			pending = append(pending, text)
		case action == 1:
			acme.OK(map[bool]string{false: "take_over", true: "hand_back"}[takenOver], J{"channel": channel})
			takenOver = !takenOver
		case action == 2 && takenOver:
			acme.OK("send", J{"channel": channel, "text": text})
			pending, ownersLast = nil, text
		case takenOver || len(pending) == 0:
			Equal(t, bot.OK("read", J{"ack": true}).Get("{messages,earlier}").Raw, `{"messages":[]}`)
		default:
			read := bot.OK("read", J{"ack": true})
			Equal(t, textsOf(read.Get("messages.#.text")), pending)
			Equal(t, read.Get("earlier|@reverse|0.text").Str, ownersLast)
			pending, ownersLast = nil, ""
		}
		Equal(t, isWoken(w, bot), !takenOver && len(pending) > 0)
	}
}
