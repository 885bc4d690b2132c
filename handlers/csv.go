package handlers

import (
	"encoding/csv"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views/ui"
)

// csvFile streams rows as a spreadsheet. Rows calls add for each one, and stops at its first error.
func csvFile(name string, header []string, rows func(add func(cells ...string) error) error) File {
	return File{Name: name + ".csv", Write: func(w io.Writer) error {
		// Excel reads UTF-8 only after a byte order mark.
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
		out := csv.NewWriter(w)
		out.UseCRLF = true
		if err := out.Write(header); err != nil {
			return err
		}
		err := rows(func(cells ...string) error {
			for i, cell := range cells {
				cells[i] = inertCell(cell)
			}
			return out.Write(cells)
		})
		if out.Flush(); err != nil {
			return err
		}
		return out.Error()
	}}
}

// inertCell keeps a spreadsheet from reading text as a formula.
func inertCell(text string) string {
	text = ui.Plain(api.UnixLines(text))
	if start := strings.TrimLeftFunc(text, unicode.IsSpace); start != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(start[:min(len(start), 4)])[0]) {
		return "'" + text
	}
	return text
}

// csvTime writes a time in UTC, in the form that spreadsheets read as one. Nil is an empty cell.
func csvTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.DateTime)
}
