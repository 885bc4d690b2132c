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

func newSide(base []string, text string) *side {
	lines := strings.Split(text, "\n")
	return &side{lines: lines, edits: diff(base, lines)}
}

// region is a run of the base's lines, from start up to end.
type region struct{ start, end int }

// touches reports whether the side's next edit belongs with a region.
// Edits of neighbouring lines do not touch, but two insertions at one place do, since their order is unknown.
func (s *side) touches(changed region) bool {
	return len(s.edits) > 0 && (s.edits[0].Start < changed.end || s.edits[0].End == changed.start)
}

// take consumes the next edit, and widens a region to cover it.
func (s *side) take(changed *region) {
	edit := s.edits[0]
	s.edits = s.edits[1:]
	s.shift = edit.ReplEnd - edit.End
	changed.end = max(changed.end, edit.End)
}

// comesFirst reports whether the side's next edit is ahead of the other's.
func (s *side) comesFirst(other *side) bool {
	if len(s.edits) == 0 || len(other.edits) == 0 {
		return len(s.edits) > 0
	}
	own, others := s.edits[0], other.edits[0]
	return own.Start < others.Start || (own.Start == others.Start && own.End <= others.End)
}

// takeRegion consumes the first edit of either side and all that touch it. It returns them with each side's lines for that region.
func takeRegion(mine, theirs *side) (changed region, myLines, theirLines []string) {
	first := theirs
	if mine.comesFirst(theirs) {
		first = mine
	}
	changed = region{start: first.edits[0].Start, end: first.edits[0].Start}
	myStart, theirStart := changed.start+mine.shift, changed.start+theirs.shift
	first.take(&changed)
	for {
		switch {
		case mine.touches(changed):
			mine.take(&changed)
		case theirs.touches(changed):
			theirs.take(&changed)
		default:
			return changed, mine.lines[myStart : changed.end+mine.shift], theirs.lines[theirStart : changed.end+theirs.shift]
		}
	}
}

// Lines merges two edits of base.
func Lines(base, mine, theirs string) []Part {
	baseLines := strings.Split(base, "\n")
	mySide, theirSide := newSide(baseLines, mine), newSide(baseLines, theirs)
	var parts []Part
	done := 0
	for len(mySide.edits)+len(theirSide.edits) > 0 {
		changed, myLines, theirLines := takeRegion(mySide, theirSide)
		parts = appendAgreed(parts, baseLines[done:changed.start])
		original := baseLines[changed.start:changed.end]
		switch {
		case slices.Equal(myLines, original):
			parts = appendAgreed(parts, theirLines)
		case slices.Equal(theirLines, original) || slices.Equal(myLines, theirLines):
			parts = appendAgreed(parts, myLines)
		default:
			parts = append(parts, Part{Mine: myLines, Theirs: theirLines, Conflict: true})
		}
		done = changed.end
	}
	return appendAgreed(parts, baseLines[done:])
}

// appendAgreed adds lines to the last part, or after a conflict to a new one.
func appendAgreed(parts []Part, lines []string) []Part {
	if len(parts) == 0 || parts[len(parts)-1].Conflict {
		parts = append(parts, Part{})
	}
	last := &parts[len(parts)-1]
	last.Mine = append(last.Mine, lines...)
	last.Theirs = last.Mine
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
