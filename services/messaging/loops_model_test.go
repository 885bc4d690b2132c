package messaging_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// exchange is some agents that keep to one pattern, and the model of what must become of them.
type exchange struct {
	name   string
	agents []Caller
	// channel is where they write, or "" for directly.
	channel string
	// step gives who writes to whom at each turn.
	step   func(turn int) (from, to int)
	isLoop bool

	next int
	// turns counts those since a person last took part, or resumed it.
	turns int
}

// slack is how far past 100 a loop may get, since each agent looks for one at every fifth of its turns.
func (e *exchange) slack() int { return 5 * len(e.agents) }

func newExchanges(owner Caller, random *rand.Rand) []*exchange {
	ring, talkers := 3+random.IntN(4), 2+random.IntN(5)
	round := func(size int) func(int) (int, int) {
		return func(turn int) (int, int) { return turn % size, (turn + 1) % size }
	}
	askAndAnswer := func(turn int) (int, int) {
		asker := 1 + turn/2%20
		return asker * (1 - turn%2), asker * (turn % 2)
	}
	all := []*exchange{
		{name: "pair", agents: make([]Caller, 2), step: round(2), isLoop: true},
		{name: "ring", agents: make([]Caller, ring), step: round(ring), isLoop: true},
		{name: "room", agents: make([]Caller, talkers), step: round(talkers), isLoop: true, channel: "#room"},
		{name: "feed", agents: make([]Caller, 2), step: func(turn int) (int, int) {
			acknowledges := turn % 20 / 19
			return acknowledges, 1 - acknowledges
		}},
		{name: "pipeline", agents: make([]Caller, 3), step: func(turn int) (int, int) { return turn % 2, turn%2 + 1 }},
		{name: "desk", agents: make([]Caller, 21), step: askAndAnswer},
		{name: "forum", agents: make([]Caller, 21), step: askAndAnswer, channel: "#forum"},
	}
	for _, e := range all {
		if e.channel != "" {
			owner.OK("create", J{"name": e.name, "kind": "public"})
		}
		for i := range e.agents {
			e.agents[i] = owner.Agent(fmt.Sprint(e.name, i))
			if e.channel != "" {
				e.agents[i].OK("join", J{"channel": e.channel})
			}
		}
	}
	return all
}

// takeTurn sends one turn's messages, and counts those that were taken.
func (e *exchange) takeTurn(messages int) (taken int) {
	from, to := e.step(e.next)
	address := e.channel
	if address == "" {
		address = e.agents[to].Handle
	}
	return goRound(messages, address, e.agents[from])
}

func TestOnlyLoopsArePausedWhateverGoesOnBesideThem(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 16))
			w := Start(t, pausingLoops)
			owner := w.Account("acme")
			exchanges, stored, pauses := newExchanges(owner, random), 0, map[string]int{}
			for range 1300 {
				e := exchanges[random.IntN(len(exchanges)+2)%len(exchanges)]
				if e.channel != "" && random.IntN(200) == 0 && len(itemsOf(owner, "loop")) == 0 {
					owner.Say(e.channel, "Carry on")
					e.turns, stored = 0, stored+1
				}
				taken := e.takeTurn(1 + random.IntN(8)/7)
				stored += taken
				switch {
				case taken > 0 && e.isLoop && e.turns >= 100+e.slack():
					t.Fatalf("the %s goes on after %d turns", e.name, e.turns)
				case taken > 0:
					e.next, e.turns = e.next+1, e.turns+1
				case !e.isLoop || e.turns < 100:
					t.Fatalf("the %s was paused after %d turns", e.name, e.turns)
				default:
					paused := owner.OK("loops", nil).Get(`paused.#(paused.0=="` + e.agents[0].Handle + `")`)
					Equal(t, int(paused.Get("paused.#").Int()), len(e.agents))
					owner.OK("loop_resume", J{"loop": paused.Get("id").Str})
					e.turns = 0
					pauses[e.name]++
				}
			}
			Equal(t, w.Count(`SELECT count(*) FROM messages`), stored)
			Equal(t, pauses["pair"] > 0 && pauses["ring"] > 0, true)
			t.Log(pauses)
		})
	}
}
