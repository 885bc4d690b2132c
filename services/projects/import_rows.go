package projects

import (
	"slices"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

// maxImportedTexts bounds what all rows' descriptions come to, since a kept column's heading is repeated in each.
const maxImportedTexts = 2 * wire.MaxImportBytes

// importRows is a file's rows as tickets, before the project has been asked what it has.
type importRows struct {
	file    *ticketfile.File
	options wire.ImportRequest
	rows    []*importRow
	// total counts the file's rows, and repeated and skipped those of them that are not here.
	total, repeated, skipped int
	findings
}

// importRow is one ticket to be.
type importRow struct {
	number int
	wire.Content
	status wire.Status
	// wantsDraft is what the file says, if it says.
	wantsDraft *bool
	// key is what the file's other rows call it.
	key, sourceKey, sourceURL string
	origin                    origin
	sprints, waitsFor, blocks []ticketfile.Cell
	kept                      []keptCell
	assignee                  ticketfile.Cell
	history                   rowHistory
}

// keptCell goes under a ticket's description.
type keptCell struct {
	ticketfile.Cell
	// why is the note for a cell that was meant for a field.
	why string
}

func readImportRows(file *ticketfile.File, options wire.ImportRequest) *importRows {
	options.File = nil
	all := &importRows{file: file, options: options, total: len(file.Rows)}
	switch {
	case len(file.Rows) == 0:
		all.problem("The file has no rows of tickets. It needs a row of headings, such as Title, and a row for each ticket below.")
		return all
	case !file.Has(wire.FieldTitle):
		all.problem("No column is known to hold titles. Choose the one that does: in a call, with column=HEADING=title.")
		return all
	}
	if file.TotalsRow != 0 {
		all.note(file.TotalsRow, "it adds up the others, and is left out.")
	}
	firstWith, size := map[origin]*importRow{}, 0
	for _, cells := range file.Rows {
		row := all.readRow(cells)
		if row == nil || all.repeats(row, firstWith) {
			continue
		}
		if row.textSize() > wire.MaxImportedText {
			all.problem("Row %d has more than %s of description and kept columns. Shorten it, or leave a column out.",
				row.number, api.Size(wire.MaxImportedText))
			continue
		}
		if size += row.textSize(); size > maxImportedTexts {
			all.problem("By row %d the descriptions and kept columns pass %s. Leave columns out, or split the file.",
				row.number, api.Size(maxImportedTexts))
			break
		}
		all.rows = append(all.rows, row)
	}
	// The tickets hold what is needed of the cells.
	file.Rows = nil
	return all
}

// repeats reports whether an earlier row of the file has the same id, or else the same key.
func (all *importRows) repeats(row *importRow, firstWith map[origin]*importRow) bool {
	name := origin{Key: row.origin.Key, Link: row.origin.Link, Ref: row.origin.Ref}
	if row.origin.FirstID != "" {
		name = origin{FirstID: row.origin.FirstID}
	}
	if name.FirstID == "" && name.Key == 0 {
		return false
	}
	first := firstWith[name]
	switch {
	case first == nil:
		firstWith[name] = row
		return false
	case first.origin.asRead() == row.origin.asRead() && first.status == row.status:
		all.repeated++
		all.note(row.number, "it repeats an earlier row, and counts once.")
	case name.FirstID != "":
		all.problem("Rows %d and %d have the same Meshdeck ID, and differ. Clear it in the new one.", first.number, row.number)
	default:
		all.problem("Rows %d and %d have the same key, %.40q, and differ. Give each its own, or do not take that column as the key.",
			first.number, row.number, row.sourceKey)
	}
	return true
}

func (row *importRow) textSize() int {
	const punctuation = len("\n\n: ")
	size := len(row.Description)
	for _, cell := range row.kept {
		size += len(cell.Heading) + len(cell.Text) + punctuation
	}
	// These are kept too if they lead nowhere.
	for _, cell := range slices.Concat(row.sprints, row.waitsFor, row.blocks, []ticketfile.Cell{row.assignee}) {
		size += len(cell.Heading) + len(cell.Text) + punctuation
	}
	return size
}
