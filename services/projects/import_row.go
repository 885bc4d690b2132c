package projects

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/sheet"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

const keptInstead = ", and is kept under the description."

// rowReader makes a ticket of one row. Whatever a field cannot take is kept, so that nothing is cut.
type rowReader struct {
	*importRows
	cells sheet.Row
	row   *importRow
}

// readRow returns nil for a row that is skipped, or that has no title.
func (all *importRows) readRow(cells sheet.Row) *importRow {
	row := &importRow{number: cells.Number}
	r := rowReader{importRows: all, cells: cells, row: row}
	status := cmp.Or(r.value(wire.FieldStatus, r.state(), all.file.Statuses), string(wire.Backlog))
	if status == wire.SkipRow {
		all.skipped++
		return nil
	}
	row.status = wire.Status(status)
	row.Priority = cmp.Or(r.value(wire.FieldPriority, r.one(wire.FieldPriority), all.file.Priorities), wire.Priorities[0])
	row.Type = r.value(wire.FieldType, r.one(wire.FieldType), all.file.Types)
	if !r.readWords() {
		return nil
	}
	r.readSource()
	r.readTags()
	r.readPoints()
	r.readRules()
	r.readHistory()
	row.origin.Cells = hashCells(all.file.Columns, cells)
	if row.Type == "" && !all.file.IsOwn() {
		row.Type = ticketfile.TypeOfTags(row.Tags)
	}
	row.sprints = all.file.Cells(cells, wire.FieldSprint)
	row.waitsFor, row.blocks = all.file.Items(cells, wire.FieldWaitsFor), all.file.Items(cells, wire.FieldBlocks)
	for _, cell := range all.file.Cells(cells, wire.FieldKeep) {
		r.keep(cell, "")
	}
	return row
}

func (r rowReader) keep(cell ticketfile.Cell, why string) {
	r.row.kept = append(r.row.kept, keptCell{Cell: cell, why: why})
}

// distinct is a field's cells, without those that repeat another.
func (r rowReader) distinct(field wire.ImportField) []ticketfile.Cell {
	cells := r.file.Cells(r.cells, field)
	if len(cells) < 2 {
		return cells
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(cells, func(cell ticketfile.Cell) bool {
		text := strings.ToLower(cell.Text)
		repeats := seen[text]
		seen[text] = true
		return repeats
	})
}

// one is the cell of a field that takes one value. It is zero if there is none.
func (r rowReader) one(field wire.ImportField) ticketfile.Cell {
	cells := r.distinct(field)
	if len(cells) == 0 {
		return ticketfile.Cell{}
	}
	if len(cells) > 1 {
		r.problem("Row %d has both %.40q and %.40q as its %s. Keep one of the columns %.40q and %.40q.",
			r.cells.Number, cells[0].Text, cells[1].Text, field, cells[0].Heading, cells[1].Heading)
	}
	return cells[0]
}

// joined is a field's cells as one.
func (r rowReader) joined(field wire.ImportField, between string) ticketfile.Cell {
	cells := r.distinct(field)
	if len(cells) == 0 {
		return ticketfile.Cell{}
	}
	texts := convert(cells, func(cell ticketfile.Cell) string { return cell.Text })
	return ticketfile.Cell{Heading: cells[0].Heading, Text: strings.Join(texts, between)}
}

// state is several columns together, such as Jira's status and resolution. The same column twice must agree.
func (r rowReader) state() ticketfile.Cell {
	cells := r.distinct(wire.FieldStatus)
	if len(cells) > 1 && strings.EqualFold(cells[0].Heading, cells[1].Heading) {
		return r.one(wire.FieldStatus)
	}
	return r.joined(wire.FieldStatus, ticketfile.Between)
}

// value maps a state, a priority or a type. It is empty for an empty cell.
func (r rowReader) value(field wire.ImportField, cell ticketfile.Cell, values *ticketfile.Values) string {
	if cell.Text == "" {
		return ""
	}
	mapped, fits := values.Map(cell.Text)
	if !fits {
		r.problem("Row %d: the column %.40q has over %d values, or one of over %d characters, so it is no %s. Take it as something else.",
			r.cells.Number, cell.Heading, ticketfile.MaxValues, ticketfile.MaxValueLength, field)
	}
	if mapped.Unknown {
		r.keep(cell, "its "+string(field)+" is not recognised. It becomes "+mapped.To+keptInstead)
	}
	return mapped.To
}

// fitting is a field's text if tidy accepts it. Otherwise that is kept, and the field is empty.
func (r rowReader) fitting(field wire.ImportField, tidy func(*string) error) string {
	cell := r.one(field)
	text := cell.Text
	if text != "" && tidy(&text) != nil {
		r.keepUnfit(cell)
		return ""
	}
	return text
}

func (r rowReader) keepUnfit(cell ticketfile.Cell) {
	r.keep(cell, "what is under "+strconv.Quote(cell.Heading)+" does not fit its field"+keptInstead)
}
