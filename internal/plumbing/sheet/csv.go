package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

func readCSV(text string, options Options) (*Table, error) {
	head, found := findHeadings(text, options.Score)
	if !found {
		return nil, refuse("The file is empty.")
	}
	table := &Table{Above: head.above}
	for _, heading := range head.cells {
		if err := table.addColumn(heading, head.row); err != nil {
			return nil, err
		}
	}
	records := newRecords(text[head.end:], head.separator, head.row)
	for {
		cells, err := records.next()
		if errors.Is(err, io.EOF) {
			return table, nil
		}
		if err != nil {
			return nil, err
		}
		row, err := head.rowOf(cells, records.row)
		if err != nil {
			return nil, err
		}
		if err := table.addRow(row, options.MaxRows); err != nil {
			return nil, err
		}
	}
}

// rowOf keeps a record's cells that hold something.
// The headings again, as where two files were joined, give none. Nor does the end of a Markdown block.
func (h headings) rowOf(cells []string, number int) (Row, error) {
	const enoughToTell = 3
	row := Row{Number: number}
	repeatsHeadings := len(cells) > 1 && slices.EqualFunc(cells, h.cells, strings.EqualFold)
	endsBlock := len(cells) == 1 && cells[0] == "```"
	if repeatsHeadings || endsBlock {
		return row, nil
	}
	if filled(h.cells[:min(len(h.cells), enoughToTell)]) == enoughToTell && len(cells) >= enoughToTell &&
		slices.Equal(cells[:enoughToTell], h.cells[:enoughToTell]) {
		return row, refuse("Row %d begins another table, with other columns. Put each in a file of its own.", number)
	}
	row.Cells = make([]Cell, 0, filled(cells))
	for column, cell := range cells {
		if cell == "" {
			continue
		}
		if column >= len(h.cells) {
			return row, refuse("Row %d has %d cells, and the headings in row %d name %d. Put quotes around text that holds %q.",
				number, len(cells), h.row, len(h.cells), h.separator)
		}
		row.Cells = append(row.Cells, Cell{Column: column, Text: restoreFormula(cell)})
	}
	return row, nil
}

// records reads CSV a record at a time, and counts rows as a spreadsheet does: empty lines too, but not those inside a cell.
type records struct {
	text      string
	separator rune
	// row is the number of the last record, and end where it ended in text.
	row, end int
	// reader began at the offset start. It is given source, which lets it have one row's worth at a time.
	reader *csv.Reader
	source *io.LimitedReader
	start  int
}

func newRecords(text string, separator rune, rowBefore int) *records {
	r := &records{text: text, separator: separator, row: rowBefore}
	r.restart()
	return r
}

// restart begins a reader after the last record.
func (r *records) restart() {
	r.start, r.source = r.end, &io.LimitedReader{R: strings.NewReader(r.text[r.end:])}
	r.reader = csv.NewReader(r.source)
	r.reader.Comma, r.reader.FieldsPerRecord, r.reader.ReuseRecord = r.separator, -1, true
	// Trimming would take a tab for a space, and drop the empty cell before it.
	r.reader.TrimLeadingSpace = r.separator != '\t'
}

// next returns trimmed cells, which hold until it is called again.
func (r *records) next() ([]string, error) {
	rest := r.text[r.end:]
	emptyLines := len(rest) - len(strings.TrimLeft(rest, "\n"))
	r.row += emptyLines + 1
	r.source.N = int64(emptyLines + maxRowBytes)
	cells, err := r.reader.Read()
	switch {
	case r.source.N == 0:
		return nil, errLongRow(r.row)
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case errors.Is(err, csv.ErrBareQuote):
		return r.withBareQuotes(rest[emptyLines:])
	case err != nil:
		return nil, r.errQuote()
	}
	r.end = r.start + int(r.reader.InputOffset())
	return trimmed(cells), nil
}

// withBareQuotes reads a line with a quote in the middle of a cell, as in 27" screen. Over several lines that would be ambiguous.
func (r *records) withBareQuotes(rest string) ([]string, error) {
	r.end = len(r.text) - len(rest)
	r.restart()
	r.reader.LazyQuotes, r.source.N = true, maxRowBytes
	cells, err := r.reader.Read()
	if err != nil || slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		return nil, r.errQuote()
	}
	r.end += int(r.reader.InputOffset())
	r.restart()
	return trimmed(cells), nil
}

func (r *records) errQuote() error {
	return refuse(`Row %d has a quote that is never closed, or text after a closing one. Inside quotes, write a quote as "".`, r.row)
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}
