package projects

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Status is a ticket's column.
type Status string

// The statuses that every project has.
const (
	Backlog       Status = "backlog"
	SprintBacklog Status = "sprint_backlog"
	InProgress    Status = "in_progress"
	Blocked       Status = "blocked"
	InReview      Status = "in_review"
	Done          Status = "done"
	Cancelled     Status = "cancelled"
)

// added stands for any column that a lead added.
const added Status = "*"

// transitions is where a ticket may go from each status. Under light review it may also skip from work to Done.
var transitions = map[Status][]Status{
	Backlog:       {SprintBacklog, InProgress, Cancelled},
	SprintBacklog: {Backlog, InProgress, Cancelled},
	InProgress:    {Backlog, SprintBacklog, Blocked, added, InReview, Cancelled},
	Blocked:       {Backlog, SprintBacklog, InProgress, added, Cancelled},
	added:         {Backlog, SprintBacklog, InProgress, Blocked, added, InReview, Cancelled},
	InReview:      {InProgress, Done, Cancelled},
	Done:          {Backlog},
	Cancelled:     {Backlog},
}

// Statuses lists the board's columns, in order.
func (p Project) Statuses() []Status {
	return slices.Concat([]Status{Backlog, SprintBacklog, InProgress, Blocked}, p.Columns, []Status{InReview, Done, Cancelled})
}

// Targets lists where a ticket may move from a status.
func (p Project) Targets(from Status) []Status {
	kind := func(s Status) Status {
		if slices.Contains(p.Columns, s) {
			return added
		}
		return s
	}
	allowed := transitions[kind(from)]
	return slices.DeleteFunc(p.Statuses(), func(to Status) bool {
		if to == Done && p.ReviewMode == Light && slices.Contains(allowed, InReview) {
			return false
		}
		return to == from || !slices.Contains(allowed, kind(to))
	})
}

// Waiting reports whether work has yet to begin.
func (s Status) Waiting() bool { return s == Backlog || s == SprintBacklog }

// Closed reports whether work is over.
func (s Status) Closed() bool { return s == Done || s == Cancelled }

// Words is a column as it reads in a sentence. An added one keeps its spelling.
func (p Project) Words(s Status) string {
	return cmp.Or(p.ColumnNames[s], strings.ReplaceAll(string(s), "_", " "))
}

// Heading is a column as it reads alone. One that was typed with capitals, such as iOS, gains none.
func (p Project) Heading(s Status) string {
	words := p.Words(s)
	if words == "" || words != strings.ToLower(words) {
		return words
	}
	first, size := utf8.DecodeRuneInString(words)
	return string(unicode.ToTitle(first)) + words[size:]
}
