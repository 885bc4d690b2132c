package messaging_test

import (
	"context"
	"fmt"
	"testing"

	wire "github.com/meshdeck/meshdeck/api/messaging"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// runProgram answers each message with its own name, as a hosted agent does, until it is stopped.
func runProgram(t *testing.T, key Caller, name string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := Later(func() error {
		for {
			inbox, err := wire.Read.Do(ctx, key.Client(), wire.ReadRequest{Wait: wire.MaxWait})
			if err != nil {
				return err
			}
			for _, m := range inbox.Messages {
				key.Do("send", J{"channel": m.Channel, "text": name + ": " + m.Text})
				key.Do("ack", J{"channel": m.Channel, "seq": m.Seq})
			}
		}
	})
	return func() {
		cancel()
		_ = Receive(t, done) // It ends with its cancelled read.
	}
}

func TestAKeyRotatedDuringAConversationAnswersAtOnce(t *testing.T) {
	w := Start(t)
	acme, customer := w.Account("acme"), w.Account("globex")
	old := acme.Agent("desk", Public)
	ask := func(text string) string {
		return customer.OK("send", J{"to": old.Handle, "text": text, "wait": 15, "ack": true}).Get("messages.#.text").Raw
	}
	waiting := func(want int) {
		Eventually(t, "the programs wait", func() bool {
			return w.Count(`SELECT count(*) FROM messaging.waits WHERE participant_id = $1 AND NOT closed`, old.ID) == want
		})
	}
	stopOld := runProgram(t, old, "old")
	Equal(t, ask("one"), `["old: one"]`)

	defer runProgram(t, acme.Register(J{"attach": old.ID, "program_secret": true}), "new")()
	waiting(2)
	Equal(t, ask("two"), `["old: two"]`)
	waiting(2)
	stopOld()
	Equal(t, ask("three"), `["new: three"]`)
	acme.OK("end", J{"participant": old.ID, "listener": "l1"})
	Equal(t, ask("four"), `["new: four"]`)
}

func TestANewerKeyRelievesOneThatOnlyPolledButTakesNothingInHand(t *testing.T) {
	acme := Start(t).Account("acme")
	old := acme.Agent("desk")
	successor := acme.Register(J{"attach": old.ID, "program_secret": true})
	texts := func(key Caller, body J) string { return key.OK("read", body).Get("messages.#.text").Raw }
	acme.Say(old.ID, "one")
	Equal(t, []string{texts(old, nil), texts(successor, nil), texts(old, J{"ack": true})}, []string{`["one"]`, `[]`, `["one"]`})
	acme.Say(old.ID, "two")
	Has(t, get(t, wakeURL(successor)+"?seconds=0").Raw, waitingSentence)
	Equal(t, []string{texts(successor, nil), texts(old, nil)}, []string{`["two"]`, `[]`})
}

func TestTwoKeysThatPollTogetherAreNeverGivenOneMessage(t *testing.T) {
	acme := Start(t).Account("acme")
	old := acme.Agent("desk")
	successor := acme.Register(J{"attach": old.ID, "program_secret": true})
	for i := range 15 {
		customer := acme.Agent(fmt.Sprint("customer-", i))
		customer.Say(old.ID, "first")
		old.OK("read", J{"ack": true})
		customer.Say(old.ID, "second")
		other := Later(func() Reply { return old.Do("read", J{"ack": true}) })
		Equal(t, successor.OK("read", J{"ack": true}).Get("messages.#").Int()+Receive(t, other).Get("messages.#").Int(), 1)
	}
}

func TestAKeyThatHoldsItsWakeURLIsInUse(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	created := acme.OK("register", J{"kind": "standing", "name": "bot", "program_secret": true})
	bot := Caller{ID: created.Get("participant.id").Str}
	w.SQL(`UPDATE messaging.listeners SET created_at = now() - interval '40 days'`)
	unused := func() string {
		return acme.OK("keys", J{"state": "never_used"}).Get("total").Raw + acme.OK("activity", nil).Get("stale_keys").Raw
	}
	Equal(t, unused(), "11")
	hold := holding(acme, bot, created.Get("wake_url").Str)
	Equal(t, unused(), "00")
	Equal(t, acme.OK("keys", nil).Get("keys.0.[waiting,last_call]").Raw, "[true]")
	acme.Say(bot.ID, "x")
	Receive(t, hold)
	w.SQL(`DELETE FROM messaging.waits`)
	Equal(t, unused(), "00")
}
