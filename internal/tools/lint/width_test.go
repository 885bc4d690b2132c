package lint_test

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// maxColumns is also in .golangci.yml, which checks the Go files.
const maxColumns = 140

func TestNoLineOfATemplateAScriptOrAQueryIsTooLong(t *testing.T) {
	// A migration is never edited, and dist is generated.
	skipped := []string{".git", ".tools", "node_modules", "migrations", "dist"}
	repository := os.DirFS("../../..")
	checked := 0
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(skipped, entry.Name()) {
			return fs.SkipDir
		}
		if !slices.Contains([]string{".templ", ".js", ".sql"}, path.Ext(name)) {
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			return err
		}
		checked++
		for i, line := range strings.Split(string(text), "\n") {
			if columns := utf8.RuneCountInString(strings.ReplaceAll(line, "\t", "    ")); columns > maxColumns {
				t.Errorf("%s:%d has %d columns, and may have %d", name, i+1, columns, maxColumns)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if checked == 0 {
		t.Fatal("no file was found")
	}
}
