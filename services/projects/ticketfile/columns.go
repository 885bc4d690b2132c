package ticketfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/sheet"
)

const (
	customField   = "customfield"
	exampleLength = 80
)

// readChoices reads an option's FROM=TO pairs. The result is by what same makes of each FROM.
func readChoices[T ~string](option string, pairs []string, allowed []T, same func(string) string) (map[string]T, error) {
	chosen := map[string]T{}
	for _, pair := range pairs {
		at := strings.LastIndex(pair, "=")
		to := slices.IndexFunc(allowed, func(word T) bool { return plain(string(word)) == plain(pair[at+1:]) })
		if at < 0 || to < 0 {
			return nil, api.Invalid(option,
				"%.80q is no choice of %s. Give a name from the file, then =, then one of %s.", pair, option, allowed)
		}
		chosen[same(pair[:at])] = allowed[to]
	}
	return chosen, nil
}

func sameHeading(heading string) string { return strings.Join(fold.Words(heading), " ") }

// fieldOf reads a heading, or the name inside Jira's "Custom field (…)".
func fieldOf(heading string) (field wire.ImportField, rank int) {
	of, rank := lookUp(headingWords, strings.TrimPrefix(plain(heading), customField))
	return wire.ImportField(of), rank
}

// scoreHeadings counts the fields that a row names. Words such as Task and Done, which a row of data has too, count for little.
func scoreHeadings(cells []string, chosen map[string]wire.ImportField) int {
	const mostToRead = 2000
	named, perhaps := map[wire.ImportField]bool{}, 0
	for _, cell := range cells[:min(len(cells), mostToRead)] {
		if cell == "" {
			continue
		}
		named[chosen[sameHeading(cell)]] = true
		if field, _ := fieldOf(cell); slices.Contains(alsoValues, plain(cell)) {
			perhaps = 1
		} else {
			named[field] = true
		}
	}
	delete(named, "")
	return len(named)*sheet.SureScore + perhaps
}

func formatOf(table *sheet.Table) string {
	has := func(word string) bool {
		return slices.ContainsFunc(table.Columns, func(heading string) bool { return plain(heading) == word })
	}
	switch {
	case has("meshdeckid"):
		return wire.FromMeshdeck
	case table.JSON && (has("number") || has("url")):
		return wire.FromGitHub
	case has("summary") && (has("issuekey") || has("workitemkey")):
		return wire.FromJira
	case has("id") && has("team") && has("title") && (has("cyclenumber") || has("creator")):
		return wire.FromLinear
	}
	return wire.FromSpreadsheet
}

// takesSeveral reports whether a field gathers all the columns that could be it.
func takesSeveral(field wire.ImportField) bool {
	return field == wire.FieldTags || field == wire.FieldWaitsFor || field == wire.FieldBlocks
}

// mapColumns gives each field the column that was chosen for it, or else the one whose heading names it most surely.
func (f *File) mapColumns(chosen map[string]wire.ImportField) error {
	taken := slices.Collect(maps.Values(chosen))
	surest := map[wire.ImportField]int{}
	for column, heading := range f.Columns {
		field, rank := fieldOf(heading)
		// Jira has two columns of points, of which a project fills one.
		if f.Format == wire.FromJira && field == wire.FieldPoints && f.isEmpty(column) {
			continue
		}
		if best, seen := surest[field]; chosen[sameHeading(heading)] == "" && (!seen || rank < best) {
			surest[field] = rank
		}
	}
	places := map[string]int{}
	placeOf := make([]int, len(f.Columns))
	for column, heading := range f.Columns {
		field, rank := fieldOf(heading)
		choice, isChosen := chosen[sameHeading(heading)]
		switch {
		case isChosen:
			field = choice
		case f.IsOwn() && ownHistory[plain(heading)] != "" && !slices.Contains(taken, ownHistory[plain(heading)]):
			field = ownHistory[plain(heading)]
		case slices.Contains(statusDetails, plain(heading)) && f.Format != wire.FromSpreadsheet:
			field = wire.FieldStatus
		case f.Format == wire.FromGitHub && plain(heading) == "id":
			field = wire.FieldIgnore
		case field == "" || !takesSeveral(field) && (rank > surest[field] || slices.Contains(taken, field)):
			field = f.fateOfOther(plain(heading))
		}
		f.fields = append(f.fields, field)
		if _, seen := places[sameHeading(heading)]; !seen {
			places[sameHeading(heading)] = len(f.Mapped)
			f.Mapped = append(f.Mapped, wire.Mapping{From: heading, To: string(field), Chosen: isChosen})
		}
		placeOf[column] = places[sameHeading(heading)]
	}
	for _, heading := range slices.Sorted(maps.Keys(chosen)) {
		if _, found := places[heading]; !found {
			return api.Invalid("column", "The file has no column %.80q.", heading)
		}
	}
	f.refColumn = slices.IndexFunc(f.Columns, func(heading string) bool {
		return f.Format == wire.FromJira && plain(heading) == "issueid" || f.Format == wire.FromLinear && plain(heading) == "uuid"
	})
	f.countCells(placeOf)
	return nil
}

func (f *File) isEmpty(column int) bool {
	return !slices.ContainsFunc(f.Rows, func(row sheet.Row) bool {
		_, filled := slices.BinarySearchFunc(row.Cells, column, func(cell sheet.Cell, column int) int { return cell.Column - column })
		return filled
	})
}

// fateOfOther keeps a column that becomes no field, unless it is a tracker's bookkeeping.
func (f *File) fateOfOther(word string) wire.ImportField {
	keep := true
	switch custom, isCustom := strings.CutPrefix(word, customField); {
	case f.IsOwn():
		// Whatever else an export has, somebody added.
	case isCustom:
		keep = !slices.Contains(jiraBookkeeping, custom)
	case f.Format != wire.FromSpreadsheet:
		keep = !slices.Contains(trackerBookkeeping, word)
	}
	if keep {
		return wire.FieldKeep
	}
	return wire.FieldIgnore
}

// countCells counts the rows that fill each heading, given each column's place in Mapped.
func (f *File) countCells(placeOf []int) {
	lastRow := make([]int, len(f.Mapped))
	for _, row := range f.Rows {
		for _, cell := range row.Cells {
			place := placeOf[cell.Column]
			mapped := &f.Mapped[place]
			if mapped.Rows == 0 {
				mapped.Example, _ = Shorten(cell.Text, exampleLength)
			}
			if lastRow[place] != row.Number {
				mapped.Rows++
			}
			lastRow[place] = row.Number
		}
	}
}
