package views

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// randomPairs gives a few participants most of the talk.
func randomPairs(random *rand.Rand, participants int) (pairs []messaging.Pair) {
	for range 1 + random.IntN(messaging.MaxPairs) {
		a, b := random.IntN(1+random.IntN(participants)), random.IntN(participants)
		channel := fmt.Sprint(min(a, b), "-", max(a, b))
		if a != b && !slices.ContainsFunc(pairs, func(p messaging.Pair) bool { return p.Channel == channel }) {
			parties := []messaging.Party{{ID: fmt.Sprint("p", a)}, {ID: fmt.Sprint("p", b)}}
			pairs = append(pairs, messaging.Pair{Channel: channel, Parties: parties, Messages: 1 + random.IntN(100)})
		}
	}
	return pairs
}

func TestAMapIsBoundedAndNoKnobCoversAnother(t *testing.T) {
	const knobWidth = 26
	random := rand.New(rand.NewPCG(19, 1))
	for _, participants := range []int{2, 5, 8, 20, 200} {
		for range 100 {
			pairs := randomPairs(random, participants)
			m := LayOutMap(pairs, nil)
			if len(m.seats) > mapSeats || participants <= mapSeats && len(m.lines) != len(pairs) {
				t.Fatalf("%d participants got %d seats, and %d of %d lines", participants, len(m.seats), len(m.lines), len(pairs))
			}
			for i, l := range m.lines {
				if l.from < 0 || l.knob.y < knobWidth/2 || l.knob.y > m.height()-knobWidth/2 {
					t.Fatalf("a line is off the map: %+v", l)
				}
				for _, other := range m.lines[:i] {
					if gap := math.Hypot((l.knob.x-other.knob.x)*phoneScale, l.knob.y-other.knob.y); gap < knobWidth {
						t.Fatalf("with %d participants and %d lines, two knobs are %.0f px apart on a phone", participants, len(pairs), gap)
					}
				}
			}
		}
	}
}

func TestNobodyMovesWhenAMapChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 2))
	// An address may hold anything.
	held := append([]string{"p1", "p1", "", "nobody"}, make([]string, 100)...)
	for range 300 {
		pairs := randomPairs(random, 30)
		seats := LayOutMap(pairs, held).SeatIDs()
		for seat, id := range seats {
			if was := slices.Index(held, id); id != "" && was >= 0 && was != seat {
				t.Fatalf("%s moved from seat %d to %d", id, was, seat)
			}
		}
		if again := LayOutMap(pairs, seats).SeatIDs(); !slices.Equal(again, seats) {
			t.Fatalf("the same talk gave %q and then %q", seats, again)
		}
		held = seats
	}
}
