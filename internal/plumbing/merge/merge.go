// Package merge compares texts: two edits of one text line by line, and two versions word by word.
package merge

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Part is a run of a merged text. Unless it is a Conflict, Mine and Theirs are the same lines.
type Part struct {
	Mine, Theirs []string
	Conflict     bool
}

// side is one edit of the base, consumed from the top.
type side struct {
	lines []string
	edits []lcs.Diff
	// shift is how many lines the edits so far have added.
	shift int
}

// takeIf consumes the next edit if it touches the base's lines from start to end, and widens end to cover it.
// Edits of neighbouring lines do not touch, but two insertions at one place do, since their order is unknown.
func (s *side) takeIf(start int, end *int, first bool) bool {
	if len(s.edits) == 0 {
		return false
	}
	edit := s.edits[0]
	if !first && edit.Start >= *end && edit.End != start {
		return false
	}
	s.edits, s.shift, *end = s.edits[1:], edit.ReplEnd-edit.End, max(*end, edit.End)
	return true
}

func (s *side) before(other *side) bool {
	if len(s.edits) == 0 || len(other.edits) == 0 {
		return len(s.edits) > 0
	}
	a, b := s.edits[0], other.edits[0]
	return a.Start < b.Start || (a.Start == b.Start && a.End <= b.End)
}

// Lines merges two edits of base.
func Lines(base, mine, theirs string) (parts []Part) {
	old := strings.Split(base, "\n")
	edit := func(text string) *side {
		lines := strings.Split(text, "\n")
		return &side{lines: lines, edits: diff(old, lines)}
	}
	agreed := func(lines []string) {
		if n := len(parts); n == 0 || parts[n-1].Conflict {
			parts = append(parts, Part{})
		}
		last := &parts[len(parts)-1]
		last.Mine = append(last.Mine, lines...)
		last.Theirs = last.Mine
	}
	a, b, done := edit(mine), edit(theirs), 0
	for len(a.edits)+len(b.edits) > 0 {
		leader := b
		if a.before(b) {
			leader = a
		}
		start := leader.edits[0].Start
		end, fromA, fromB := start, start+a.shift, start+b.shift
		for grew := leader.takeIf(start, &end, true); grew; {
			grew = a.takeIf(start, &end, false) || b.takeIf(start, &end, false)
		}
		agreed(old[done:start])
		switch was, x, y := old[start:end], a.lines[fromA:end+a.shift], b.lines[fromB:end+b.shift]; {
		case slices.Equal(x, was):
			agreed(y)
		case slices.Equal(y, was) || slices.Equal(x, y):
			agreed(x)
		default:
			parts = append(parts, Part{Mine: x, Theirs: y, Conflict: true})
		}
		done = end
	}
	agreed(old[done:])
	return parts
}

// Clean reports whether a merge has no conflict.
func Clean(parts []Part) bool { return len(parts) == 1 }

// Text joins a merge, with Mine wherever there is a conflict.
func Text(parts []Part) string {
	var lines []string
	for _, part := range parts {
		lines = append(lines, part.Mine...)
	}
	return strings.Join(lines, "\n")
}
