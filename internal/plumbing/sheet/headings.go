package sheet

import (
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	// noSeparator reads each line as one cell.
	noSeparator = '\x1f'
	// headingsWithin is how many rows with text may be looked at for the headings.
	headingsWithin = 20
)

// headings is the row that names the columns, under one separator.
type headings struct {
	separator rune
	cells     []string
	score     int
	// row is its number, end where it ends in the text, and above how many rows with text precede it.
	row, end, above int
}

// findHeadings tries each separator, and takes the one under which a row looks most like headings.
func findHeadings(text string, score func([]string) int) (best headings, found bool) {
	for _, separator := range separators {
		candidate := headingsUnder(text, separator, score)
		if candidate.score > best.score || candidate.score == best.score && len(candidate.cells) > len(best.cells) {
			best = candidate
		}
	}
	// A list of one column may have commas in its text.
	if len(best.cells) == 1 {
		best.separator = noSeparator
	}
	return best, best.cells != nil
}

// headingsUnder takes the first row. A later one replaces it if it is wider and more like headings, or is surely them while that was
// nothing like them. So neither a title above the headings nor a row of data is mistaken for them.
func headingsUnder(text string, separator rune, score func([]string) int) (best headings) {
	records := newRecords(text, separator, 0)
	for above := 0; above < headingsWithin; {
		before := records.end
		cells, err := records.next()
		if err != nil {
			// A title may have quotes that CSV does not allow.
			line, rest, more := strings.Cut(strings.TrimLeft(text[before:], "\n"), "\n")
			if best.score > 0 || !more || len(line) > maxRowBytes {
				return best
			}
			records.end = len(text) - len(rest)
			records.restart()
			above++
			continue
		}
		if filled(cells) == 0 {
			continue
		}
		row := headings{separator: separator, score: score(cells), row: records.row, end: records.end, above: above}
		wider := filled(cells) > filled(best.cells)
		if wider && (row.score > best.score || best.score == 0) || best.score == 0 && row.score >= SureScore {
			row.cells = slices.Clone(cells)
			best = row
		}
		above++
	}
	return best
}
