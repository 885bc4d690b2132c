// Package ticketfile knows what trackers call their columns and values, and how a ticket's parts are written in a cell.
package ticketfile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/sheet"
)

// maxItems is more than any of a ticket's lists holds.
const maxItems = 200

// File is a table, with what its columns and values become.
type File struct {
	*sheet.Table
	Format string
	// Mapped has each heading once, in the file's order.
	Mapped                      []wire.Mapping
	Statuses, Priorities, Types *Values
	// TotalsRow is the number of a last row that only added up the others, or zero.
	TotalsRow int
	// fields is by column, and refColumn is the tracker's own id of a row, or -1.
	fields    []wire.ImportField
	refColumn int
}

// projectExport is how a wire.ProjectExport begins. Read as a table, it would be one row with no title.
var projectExport = lazyRegexp(`^\x{FEFF}?\s*\{\s*"exportedAt"\s*:\s*"[^"]*"\s*,\s*"project"\s*:\s*\{`)

var errProjectExport = api.Invalid("file", "This is a whole project's JSON export, which cannot be imported. "+
	"Import its tickets' CSV: choose Export CSV in that project's settings, or call GET %s.", wire.ExportTickets.Path)

// Read reads a request's file as its options say.
func Read(in wire.ImportRequest) (*File, error) {
	if projectExport().Match(in.File) {
		return nil, errProjectExport
	}
	chosen, err := readChoices("column", in.Columns, wire.ImportFields, sameHeading)
	if err != nil {
		return nil, err
	}
	file := &File{}
	if err := file.chooseValues(in); err != nil {
		return nil, err
	}
	file.Table, err = sheet.Read(in.File, sheet.Options{
		MaxRows: wire.MaxImportRows,
		Score:   func(cells []string) int { return scoreHeadings(cells, chosen) },
	})
	if err != nil {
		return nil, err
	}
	file.dropTotals()
	file.Format = formatOf(file.Table)
	if file.IsOwn() {
		file.Statuses.guess = ownStatus
		for _, row := range file.Rows {
			for i := range row.Cells {
				row.Cells[i].Text = restoreHidden(row.Cells[i].Text)
			}
		}
	}
	return file, file.mapColumns(chosen)
}

func (f *File) dropTotals() {
	if len(f.Rows) < 2 || f.JSON {
		return
	}
	last := f.Rows[len(f.Rows)-1]
	hasLetter := func(cell sheet.Cell) bool { return strings.ContainsFunc(cell.Text, unicode.IsLetter) }
	if len(last.Cells) > 1 && slices.Contains(totalWords, plain(last.Cells[0].Text)) && !slices.ContainsFunc(last.Cells[1:], hasLetter) {
		f.Rows, f.TotalsRow = f.Rows[:len(f.Rows)-1], last.Number
	}
}

// IsOwn reports whether Meshdeck exported the file, so that nothing need be added to its tickets.
func (f *File) IsOwn() bool { return f.Format == wire.FromMeshdeck }

// Has reports whether any column becomes a field.
func (f *File) Has(field wire.ImportField) bool {
	for _, mapped := range f.Mapped {
		if mapped.To == string(field) {
			return true
		}
	}
	return false
}

// Cell is some text under its heading.
type Cell struct{ Heading, Text string }

// Cells returns those of a row that become a field.
func (f *File) Cells(row sheet.Row, field wire.ImportField) (cells []Cell) {
	for _, cell := range row.Cells {
		if f.fields[cell.Column] == field {
			cells = append(cells, Cell{Heading: f.Columns[cell.Column], Text: cell.Text})
		}
	}
	return cells
}

// Items returns a field's cells, with each list taken apart.
func (f *File) Items(row sheet.Row, field wire.ImportField) (items []Cell) {
	cells := f.Cells(row, field)
	if f.JSON {
		return cells
	}
	for _, cell := range cells {
		for _, item := range sheet.SplitList(cell.Text, maxItems) {
			items = append(items, Cell{Heading: cell.Heading, Text: item})
		}
	}
	return items
}

// Ref is the id that the tracker has for a row besides its key, if the file has those.
func (f *File) Ref(row sheet.Row) string {
	for _, cell := range row.Cells {
		if cell.Column == f.refColumn {
			return strings.ToLower(cell.Text)
		}
	}
	return ""
}
