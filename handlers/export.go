package handlers

import (
	"fmt"
	"io"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/sheet"
	"github.com/meshdeck/meshdeck/views/ui"
)

// exportBatch is how many rows an export holds at once.
const exportBatch = 200

// exportName is a file's name, without its extension.
func (r *Request) exportName(subject string) string {
	return "meshdeck-" + subject + "-" + r.Now.Format(time.DateOnly)
}

// addRow writes one row of a spreadsheet.
type addRow = sheet.AddRow

// csvFile streams a spreadsheet. WriteRows calls add for each row, and stops at its first error.
func csvFile(name string, header []string, writeRows func(add addRow) error) File {
	return File{
		Name: name + ".csv",
		Write: func(w io.Writer) error {
			return sheet.Write(w, header, func(cell string) string { return ui.Plain(api.UnixLines(cell)) }, writeRows)
		},
	}
}

// csvTime writes a time in UTC, in the form that spreadsheets read as one. Nil is an empty cell.
func csvTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.DateTime)
}

// relayedFile passes on what a service streams, as it arrives, and closes it.
func relayedFile(name string, body io.ReadCloser) File {
	write := func(w io.Writer) error {
		defer body.Close()
		if _, err := io.Copy(w, body); err != nil {
			return fmt.Errorf("pass an export on: %w", err)
		}
		return nil
	}
	return File{Name: name, Write: write}
}
