package projects

import (
	"fmt"
	"slices"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

const tooManyWaits = "a wait is one more than a ticket may have" + keptInstead

// link turns the keys that new rows wait for, or block, into tickets' numbers. No ticket that is here already is made to wait,
// so a cycle could only be among the new ones.
func (p *importPlan) link(own []ownTicket, earlier []earlierTicket) {
	numberOf := p.keyResolver(own, earlier)
	for _, ticket := range p.added {
		for _, cell := range ticket.row.waitsFor {
			if awaited := numberOf(cell.Text); awaited == 0 {
				ticket.keep(cell, "what it waits for is not one ticket of this file or an earlier one"+keptInstead)
			} else if !ticket.waitFor(awaited) {
				ticket.keep(cell, tooManyWaits)
			}
		}
		for _, cell := range ticket.row.blocks {
			if waiting := p.addedAs(numberOf(cell.Text)); waiting == nil {
				ticket.keep(cell, "what it blocks is not among the new tickets"+keptInstead)
			} else if !waiting.waitFor(ticket.number) {
				ticket.keep(cell, tooManyWaits)
			}
		}
	}
	p.refuseCycle()
}

// keyResolver gives the number of the ticket that a key in the file means, or zero.
// It looks in the file, then in earlier imports from the same source, and then among the project's own keys.
func (p *importPlan) keyResolver(own []ownTicket, earlier []earlierTicket) func(key string) int {
	// A key that several have leads to zero.
	inFile, before, here := map[int64]int{}, map[int64]int{}, map[int64]bool{}
	add := func(numbers map[int64]int, key int64, number int) {
		if _, taken := numbers[key]; taken {
			number = 0
		}
		numbers[key] = number
	}
	for _, row := range p.rows {
		add(inFile, hashKey(row.key), p.numbers[row])
	}
	for _, ticket := range earlier {
		if !p.file.IsOwn() && (ticket.Source == p.source || p.isTracker() && ticket.Format == p.file.Format) {
			add(before, ticket.Key, ticket.Number)
		}
	}
	for _, ticket := range own {
		here[int64(ticket.Number)] = !p.isTracker() && (p.fromHere || !p.file.IsOwn())
	}
	return func(key string) int {
		for _, numbers := range []map[int64]int{inFile, before} {
			if number, found := numbers[hashKey(key)]; found {
				return number
			}
		}
		if number, isKey := ticketNumber(p.projectKey, key); isKey && here[number] {
			return int(number)
		}
		return 0
	}
}

// waitFor reports false if the ticket waits for too many already.
func (t *plannedTicket) waitFor(number int) bool {
	if slices.Contains(t.waitsFor, number) {
		return true
	}
	if len(t.waitsFor) == wire.MaxWaits {
		return false
	}
	t.waitsFor = append(t.waitsFor, number)
	return true
}

// addedAs is nil for a number that is no new ticket's.
func (p *importPlan) addedAs(number int) *plannedTicket {
	if number < p.firstNumber {
		return nil
	}
	return p.added[number-p.firstNumber]
}

// refuseCycle names the rows of the first that it finds.
func (p *importPlan) refuseCycle() {
	const listed = 10
	var path []*plannedTicket
	onPath, cleared := map[*plannedTicket]bool{}, map[*plannedTicket]bool{}
	var leadsToCycle func(*plannedTicket) bool
	leadsToCycle = func(ticket *plannedTicket) bool {
		if ticket == nil || cleared[ticket] {
			return false
		}
		if onPath[ticket] {
			path = path[slices.Index(path, ticket):]
			return true
		}
		onPath[ticket], path = true, append(path, ticket)
		if slices.ContainsFunc(ticket.waitsFor, func(number int) bool { return leadsToCycle(p.addedAs(number)) }) {
			return true
		}
		cleared[ticket], path = true, path[:len(path)-1]
		return false
	}
	if !slices.ContainsFunc(p.added, leadsToCycle) {
		return
	}
	rows := convert(path[:min(len(path), listed)], func(ticket *plannedTicket) string {
		if ticket.row.key == "" {
			return fmt.Sprint("row ", ticket.row.number)
		}
		return fmt.Sprintf("%.40q", ticket.row.key)
	})
	if len(path) > listed {
		rows = append(rows, "…")
	}
	p.problem("Row %d waits for itself: %s → %s. Take one of those waits out, or only keep that column under the description.",
		path[0].row.number, strings.Join(rows, " → "), rows[0])
}
