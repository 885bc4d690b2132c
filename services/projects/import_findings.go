package projects

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/services/projects/ticketfile"
)

// listedProblems is how many of an import's problems are spelled out, and listedCells how many of a note's cells.
const listedProblems, listedCells = 5, 5

// findings are what stops an import, and what it should only mention.
type findings struct {
	problems     []string
	moreProblems int
	notes        []importNote
}

// importNote is one thing that happened to some rows.
type importNote struct {
	text                    string
	firstRow, lastRow, rows int
	// cells are the first different ones that it is about, and one more if there are others.
	cells []string
}

func (f *findings) problem(format string, args ...any) {
	if len(f.problems) == listedProblems {
		f.moreProblems++
		return
	}
	f.problems = append(f.problems, fmt.Sprintf(format, args...))
}

func (f *findings) note(row int, text string, cells ...string) {
	at := slices.IndexFunc(f.notes, func(note importNote) bool { return note.text == text })
	if at < 0 {
		at, f.notes = len(f.notes), append(f.notes, importNote{text: text, firstRow: row})
	}
	note := &f.notes[at]
	if note.lastRow != row {
		note.lastRow, note.rows = row, note.rows+1
	}
	for _, cell := range cells {
		if short, _ := ticketfile.Shorten(cell, 40); len(note.cells) <= listedCells && !slices.Contains(note.cells, short) {
			// Clipped, since a clone shares it.
			note.cells = append(slices.Clip(note.cells), short)
		}
	}
}

func (f *findings) clone() findings {
	return findings{problems: slices.Clone(f.problems), moreProblems: f.moreProblems, notes: slices.Clone(f.notes)}
}

func (f *findings) listProblems() []string {
	listed := append([]string{}, f.problems...)
	if f.moreProblems > 0 {
		listed = append(listed, fmt.Sprintf("And %d more.", f.moreProblems))
	}
	return listed
}

func (f *findings) listNotes() []string {
	return convert(f.notes, func(note importNote) string {
		rows := fmt.Sprint("Row ", note.firstRow)
		if note.rows > 1 {
			rows += fmt.Sprintf(" and %d more", note.rows-1)
		}
		cells := convert(note.cells, strconv.Quote)
		if len(cells) > listedCells {
			cells[listedCells] = "…"
		}
		if len(cells) > 0 {
			rows += " (" + strings.Join(cells, ", ") + ")"
		}
		return rows + ": " + note.text
	})
}

// refusal is nil if nothing stops the import.
func (f *findings) refusal() error {
	if len(f.problems) == 0 {
		return nil
	}
	return api.Invalid("file", "Nothing was imported. %s", strings.Join(f.listProblems(), " "))
}
