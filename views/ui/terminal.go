package ui

import (
	"iter"
	"strings"
)

const (
	// sequenceStart begins a terminal's control sequence. Those that end in m choose a style.
	sequenceStart = "\x1b["
	// clearLine follows each style that grep and gcc choose.
	clearLine = "\x1b[K"
	// Numbers can spell words for an agent. So a longer sequence, or more in a row, than tools write is shown as it was typed.
	maxSequence = 48
	maxInARow   = 6
)

// hasColours is a quick test of whether s may choose a terminal's style.
func hasColours(s string) bool { return strings.Contains(s, sequenceStart) }

// styledRuns gives s without the sequences that choose a style, a run at a time, and changes p to each run's style.
func (p *pen) styledRuns(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, inARow := 0, 0
		for at := 0; ; {
			next := strings.Index(s[at:], sequenceStart)
			if next < 0 {
				break
			}
			at += next
			if at > start {
				inARow = 0
			}
			changed, length := p.read(s[at:])
			if length == 0 || inARow == maxInARow {
				// It stays in the text, and so do any that follow it at once.
				at += max(length, len(sequenceStart))
				for _, length = p.read(s[at:]); length > 0 && inARow == maxInARow; _, length = p.read(s[at:]) {
					at += length
				}
				continue
			}
			if at > start && !yield(s[start:at]) {
				return
			}
			*p = changed
			at += length
			start = at
			inARow++
		}
		if start < len(s) {
			yield(s[start:])
		}
	}
}

// read gives the style that the start of s chooses, and that sequence's length, which is 0 if there is none.
func (p pen) read(s string) (pen, int) {
	rest, starts := strings.CutPrefix(s[:min(len(s), maxSequence)], sequenceStart)
	codes, _, ends := strings.Cut(rest, "m")
	if !starts || !ends || !p.apply(codes) {
		return p, 0
	}
	length := len(sequenceStart) + len(codes) + len("m")
	if strings.HasPrefix(s[length:], clearLine) {
		length += len(clearLine)
	}
	return p, length
}

// coloured passes each run of s to write, inside a span with its style.
func (t *typesetter) coloured(s string, write func(string)) {
	if t.pen == (pen{}) && !hasColours(s) {
		write(s)
		return
	}
	for run := range t.pen.styledRuns(s) {
		classes := t.pen.classes()
		if classes == "" {
			write(run)
			continue
		}
		t.html(`<span class="`, classes, `">`)
		write(run)
		t.html(`</span>`)
	}
}

// withoutColours drops the sequences that choose a terminal's style.
func withoutColours(s string) string {
	if !hasColours(s) {
		return s
	}
	var plain strings.Builder
	for run := range new(pen).styledRuns(s) {
		plain.WriteString(run)
	}
	return plain.String()
}
