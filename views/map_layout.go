package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api/messaging"
)

// A map has two columns of seats, with its lines between them. Unlike a ring, that leaves room for names on a phone,
// and grows downwards without moving anyone. Even seats are on the left.
const (
	mapSeats = 24
	// Across, the unit is a hundredth of the map's width. Down, it is a pixel.
	seatInset           = 14.0
	seatTop, seatHeight = 32.0, 88.0
)

// MapLayout is the part of some pairs that fits on a map.
type MapLayout struct {
	// seats has a zero party where one is free.
	seats []messaging.Party
	lines []mapLine
}

// LayOutMap draws the first pairs that there are seats for. Whoever is in held, as SeatIDs gave it, stays where they were.
func LayOutMap(pairs []messaging.Pair, held []string) MapLayout {
	pairs, parties := pairsThatFit(pairs)
	m := MapLayout{seats: make([]messaging.Party, mapSeats)}
	for seat, id := range held[:min(len(held), mapSeats)] {
		if m.seatOf(id) < 0 {
			m.seats[seat] = parties[id]
		}
	}
	m.seatNewcomers(pairs, len(parties))
	for len(m.seats) > 0 && m.seats[len(m.seats)-1].ID == "" {
		m.seats = m.seats[:len(m.seats)-1]
	}
	// The order of drawing is that of the Tab key too, so it follows the seats and not the counts.
	for _, pair := range pairs {
		a, b := m.seatOf(pair.Parties[0].ID), m.seatOf(pair.Parties[1].ID)
		m.lines = append(m.lines, mapLine{Pair: pair, from: min(a, b), to: max(a, b)})
	}
	slices.SortFunc(m.lines, func(a, b mapLine) int { return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from)) })
	for i := range m.lines {
		m.lines[i].route(m.lines[:i], m.height())
	}
	return m
}

func busiestFirst(a, b messaging.Pair) int {
	return cmp.Or(cmp.Compare(b.Messages, a.Messages), strings.Compare(a.Channel, b.Channel))
}

func pairsThatFit(all []messaging.Pair) (pairs []messaging.Pair, parties map[string]messaging.Party) {
	parties = map[string]messaging.Party{}
	for _, pair := range all {
		newcomers := slices.DeleteFunc(slices.Clone(pair.Parties), func(p messaging.Party) bool { return parties[p.ID].ID != "" })
		if len(pair.Parties) != 2 || len(parties)+len(newcomers) > mapSeats {
			continue
		}
		pairs = append(pairs, pair)
		for _, party := range newcomers {
			parties[party.ID] = party
		}
	}
	return pairs, parties
}

// seatOf is -1 for someone with no seat. The id "" finds the first that is free.
func (m MapLayout) seatOf(id string) int {
	return slices.IndexFunc(m.seats, func(p messaging.Party) bool { return p.ID == id })
}

// seatNewcomers gives them the first free seats, and then swaps them about for as long as that shortens the lines.
func (m MapLayout) seatNewcomers(pairs []messaging.Pair, parties int) {
	var open []int
	for seat, party := range m.seats[:parties+parties%2] {
		if party.ID == "" {
			open = append(open, seat)
		}
	}
	// Each pair's two seats. Their order must not depend on who spoke last.
	var ends []int
	for _, pair := range slices.SortedFunc(slices.Values(pairs), busiestFirst) {
		for _, party := range pair.Parties {
			if m.seatOf(party.ID) < 0 {
				m.seats[m.seatOf("")] = party
			}
			ends = append(ends, m.seatOf(party.ID))
		}
	}
	for shortest, improved := tangle(ends), true; improved; {
		improved = false
		for i, a := range open {
			for _, b := range open[:i] {
				swapEnds(ends, a, b)
				if length := tangle(ends); length < shortest {
					shortest, improved, m.seats[a], m.seats[b] = length, true, m.seats[b], m.seats[a]
				} else {
					swapEnds(ends, a, b)
				}
			}
		}
	}
}

// tangle is least where those who talk face each other.
func tangle(ends []int) (sum int) {
	const sameColumn = 3
	for pair := range slices.Chunk(ends, 2) {
		rows := pair[0]/2 - pair[1]/2
		sum += rows * rows
		if pair[0]%2 == pair[1]%2 {
			sum += sameColumn
		}
	}
	return sum
}

func swapEnds(ends []int, a, b int) {
	for i, seat := range ends {
		switch seat {
		case a:
			ends[i] = b
		case b:
			ends[i] = a
		}
	}
}

// SeatIDs says who sits where, with "" for a free seat.
func (m MapLayout) SeatIDs() []string {
	ids := make([]string, len(m.seats))
	for seat, party := range m.seats {
		ids[seat] = party.ID
	}
	return ids
}

func (m MapLayout) height() float64 { return seatPoint(len(m.seats)-1).y + seatHeight - 15 }

func seatPoint(seat int) point {
	at := point{x: seatInset, y: seatTop + float64(seat/2)*seatHeight}
	if seat%2 == 1 {
		at.x = 100 - seatInset
	}
	return at
}
