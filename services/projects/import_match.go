package projects

import (
	"cmp"
	"slices"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

// clearlyAnother is how many of a source's keys must have other titles, with none alike, for a file to be of another source.
const clearlyAnother = 3

// matcher finds which of a file's rows are tickets already. A ticket is one row's at most.
type matcher struct {
	*importPlan
	earlier []earlierTicket
	claimed map[int]bool
	// alike counts, for each source, the rows that are surely its tickets.
	alike map[int]int
}

// match fills in the plan's numbers, and its source.
func (p *importPlan) match(own []ownTicket, earlier []earlierTicket) {
	m := &matcher{importPlan: p, earlier: earlier, claimed: map[int]bool{}, alike: map[int]int{}}
	m.matchOwn(own)
	// Each gives what must be equal, or zero for an origin that it does not apply to.
	byID := func(o origin) origin { return origin{FirstID: o.FirstID} }
	byLink := func(o origin) origin { return onlyIf(o.Link != 0, origin{Key: o.Key, Link: o.Link}) }
	byRef := func(o origin) origin { return onlyIf(o.Ref != 0, origin{Key: o.Key, Ref: o.Ref}) }
	byKeyAndTitle := func(o origin) origin { return onlyIf(o.Key != 0, origin{Key: o.Key, Title: o.Title}) }
	byCells := func(o origin) origin { return origin{Cells: o.Cells} }
	byWords := func(o origin) origin { return origin{Title: o.Title, Description: o.Description} }
	for _, same := range []func(origin) origin{byID, byLink, byRef, byKeyAndTitle, byCells} {
		m.pair(same, same, m.accept)
	}
	m.pairKeyless(byWords, m.accept)
	m.matchLookalikes()
}

func onlyIf(holds bool, o origin) origin {
	if !holds {
		return origin{}
	}
	return o
}

// matchOwn finds the rows of this project's own export: by their ids, or without those by their keys and titles.
func (m *matcher) matchOwn(own []ownTicket) {
	byID, titles := map[string]int{}, map[int]int64{}
	for _, ticket := range own {
		byID[ticket.ID], titles[ticket.Number] = ticket.Number, hashWords(ticket.Title)
	}
	for _, row := range m.rows {
		number := byID[row.origin.FirstID]
		keyed, isKey := ticketNumber(m.projectKey, row.key)
		goesByKey := isKey && row.origin.FirstID == "" && !m.isTracker()
		if goesByKey && titles[int(keyed)] == row.origin.Title {
			number = int(keyed)
		}
		if number != 0 {
			m.numbers[row], m.claimed[number], m.fromHere = number, true, true
		}
	}
}

func (m *matcher) accept(row *importRow, ticket earlierTicket) {
	m.numbers[row] = ticket.Number
	m.alike[ticket.Source]++
}

// pair gives each row that has no ticket yet the first free one that is equal to it, and that could be of its source.
func (m *matcher) pair(ofRow, ofTicket func(origin) origin, found func(*importRow, earlierTicket)) {
	free := map[origin][]earlierTicket{}
	for _, ticket := range m.earlier {
		if name := ofTicket(ticket.origin); name != (origin{}) && !m.claimed[ticket.Number] {
			free[name] = append(free[name], ticket)
		}
	}
	for _, row := range m.rows {
		if m.numbers[row] != 0 {
			continue
		}
		name := ofRow(row.origin)
		tickets := free[name]
		at := slices.IndexFunc(tickets, func(ticket earlierTicket) bool { return name.FirstID != "" || m.couldBe(row.origin, ticket) })
		if at < 0 {
			continue
		}
		ticket := tickets[at]
		tickets[at], free[name] = tickets[0], tickets[1:]
		m.claimed[ticket.Number] = true
		found(row, ticket)
	}
}

// pairKeyless is pair where the row or the ticket has no key. A row with an id is known by that, or by its source's key.
func (m *matcher) pairKeyless(same func(origin) origin, found func(*importRow, earlierTicket)) {
	withoutID := func(o origin) origin { return onlyIf(o.FirstID == "", same(o)) }
	m.pair(withoutID, func(o origin) origin { return onlyIf(o.Key == 0, same(o)) }, found)
	m.pair(func(o origin) origin { return onlyIf(o.Key == 0, withoutID(o)) }, same, found)
}

// couldBe is false where a row and a ticket are of two trackers, two repositories or two sites.
func (p *importPlan) couldBe(row origin, ticket earlierTicket) bool {
	differ := func(a, b int64) bool { return a != 0 && b != 0 && a != b }
	twoTrackers := p.isTracker() && isTracker(ticket.Format) && p.file.Format != ticket.Format
	return !twoTrackers && !differ(row.Link, ticket.Link) && !differ(row.Ref, ticket.Ref)
}

func (p *importPlan) isTracker() bool { return isTracker(p.file.Format) }

func isTracker(format string) bool {
	return format != wire.FromSpreadsheet && format != wire.FromMeshdeck
}

// matchLookalikes judges the rows that have a ticket's key and another title, or with no key its title and another description.
// Each was edited at its source, or is another source's. The file's other rows tell which, and if they do not, the person must.
func (m *matcher) matchLookalikes() {
	slices.SortStableFunc(m.earlier, func(a, b earlierTicket) int { return cmp.Compare(m.alike[b.Source], m.alike[a.Source]) })
	keys, unlike := map[int64]bool{}, map[int]int{}
	for _, row := range m.rows {
		keys[row.origin.Key] = row.origin.Key != 0
	}
	for _, ticket := range m.earlier {
		if keys[ticket.Key] && !m.claimed[ticket.Number] {
			unlike[ticket.Source]++
		}
	}
	resembled := map[*importRow]earlierTicket{}
	suspect := func(row *importRow, ticket earlierTicket) { resembled[row], m.numbers[row] = ticket, ticket.Number }
	byKey := func(o origin) origin { return origin{Key: o.Key} }
	m.pair(func(o origin) origin { return onlyIf(o.FirstID == "", byKey(o)) }, byKey, suspect)
	m.pairKeyless(func(o origin) origin { return origin{Title: o.Title} }, func(row *importRow, ticket earlierTicket) {
		unlike[ticket.Source]++
		suspect(row, ticket)
	})
	isSame := func(source int) bool { return m.alike[source] > 0 && m.alike[source] >= unlike[source] }
	if len(m.earlier) > 0 && isSame(m.earlier[0].Source) {
		m.source = m.earlier[0].Source
	}

	m.lookalikes = len(resembled)
	for _, row := range m.rows {
		ticket, resembles := resembled[row]
		if !resembles {
			continue
		}
		hasItsKey, choice := row.origin.Key != 0 && row.origin.Key == ticket.Key, m.options.Lookalikes
		switch {
		case choice == wire.SkipRow, choice == "" && isSame(ticket.Source):
			m.note(row.number, "it is taken for a ticket that was imported with other words, which stays as it is.")
		case choice == wire.AddRow, hasItsKey && m.alike[ticket.Source] == 0 && unlike[ticket.Source] >= clearlyAnother:
			delete(m.numbers, row)
		default:
			m.problem("Row %d has the key or the title that %s-%d was imported with, and other words. Say whether such rows are the same "+
				"tickets or new ones: in a call, with lookalikes=skip or lookalikes=add.", row.number, m.projectKey, ticket.Number)
		}
	}
}
