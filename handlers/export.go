package handlers

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/views/ui"
)

// exportBatch is how many rows an export holds at once.
const exportBatch = 200

// exportName is a file's name, without its extension.
func (r *Request) exportName(subject string) string {
	return "meshdeck-" + subject + "-" + r.Now.Format(time.DateOnly)
}

// addRow writes one row of a spreadsheet.
type addRow func(cells ...string) error

// csvFile streams a spreadsheet. WriteRows calls add for each row, and stops at its first error.
func csvFile(name string, header []string, writeRows func(add addRow) error) File {
	return File{
		Name:  name + ".csv",
		Write: func(w io.Writer) error { return writeCSV(w, header, writeRows) },
	}
}

func writeCSV(w io.Writer, header []string, writeRows func(add addRow) error) error {
	// Excel reads UTF-8 only after a byte order mark.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return fmt.Errorf("write the byte order mark: %w", err)
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	if err := out.Write(header); err != nil {
		return fmt.Errorf("write the header: %w", err)
	}

	add := func(cells ...string) error {
		for i, cell := range cells {
			cells[i] = escapeFormula(cell)
		}
		if err := out.Write(cells); err != nil {
			return fmt.Errorf("write a row: %w", err)
		}
		return nil
	}
	if err := writeRows(add); err != nil {
		return err
	}

	out.Flush()
	if err := out.Error(); err != nil {
		return fmt.Errorf("write the last rows: %w", err)
	}
	return nil
}

// formulaStarts are the characters with which a spreadsheet's formula can begin.
const formulaStarts = "=+-@＝＋－＠"

// escapeFormula keeps a spreadsheet from reading text as a formula.
func escapeFormula(text string) string {
	text = ui.Plain(api.UnixLines(text))
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	if strings.ContainsRune(formulaStarts, first) {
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
