package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views/ui"
)

var importFormatNames = map[string]string{
	projects.FromLinear: "Linear", projects.FromJira: "Jira", projects.FromGitHub: "GitHub", projects.FromMeshdeck: "Meshdeck",
	projects.FromSpreadsheet: "a spreadsheet",
}

// importWords names what a column or a value may become, where that is not its own word with a capital.
var importWords = map[projects.ImportField]string{
	projects.FieldKeep: "Under description", projects.FieldIgnore: "Left out", projects.FieldStatus: "State",
	projects.FieldWaitsFor: "Waits for", projects.FieldRisk: "Risk", projects.FieldFiles: "Expected files",
	projects.FieldCriteria: "Acceptance criteria", projects.FieldDone: "Done means", projects.FieldVerification: "Verification command",
	projects.FieldAssignee: "Agent", projects.FieldAuthor: "Author in the file",
	projects.FieldSourceKey: "Source key", projects.FieldID: "Meshdeck ID", projects.SkipRow: "Not imported",
}

// mappingOptions gives a guess no value, so that only what a person chose is posted.
func mappingOptions[T ~string](mapping projects.Mapping, targets []T) (options []ui.Option, current string) {
	for _, target := range targets {
		option := ui.Option{
			Value: mapping.From + "=" + string(target),
			Label: cmp.Or(importWords[projects.ImportField(target)], ui.Capitalise(target)),
		}
		if string(target) == mapping.To {
			if !mapping.Chosen {
				option.Value = ""
			}
			current = option.Value
		}
		options = append(options, option)
	}
	return options, current
}

// splitColumns sets apart those that are left out, and names those that no row fills.
func splitColumns(columns []projects.Mapping) (taken, leftOut []projects.Mapping, empty string) {
	var unfilled []projects.Mapping
	for _, column := range columns {
		switch {
		case column.Rows == 0 && !column.Chosen:
			unfilled = append(unfilled, column)
		case column.To == string(projects.FieldIgnore) && !column.Chosen:
			leftOut = append(leftOut, column)
		default:
			taken = append(taken, column)
		}
	}
	return taken, leftOut, headingsOf(unfilled)
}

func headingsOf(columns []projects.Mapping) string {
	var names []string
	for _, column := range columns {
		names = append(names, column.From)
	}
	return strings.Join(names, ", ")
}

// lacksLinks reports whether a file has keys, and no addresses to go with them.
func lacksLinks(columns []projects.Mapping) bool {
	fills := func(field projects.ImportField) bool {
		return slices.ContainsFunc(columns, func(column projects.Mapping) bool { return column.To == string(field) && column.Rows > 0 })
	}
	return fills(projects.FieldKey) && !fills(projects.FieldLink) && !fills(projects.FieldID)
}

// forPage leaves out how a script would mend a problem, since the page has a control for that.
func forPage(problem string) string {
	if advice, _, found := strings.Cut(problem, ": in a call, with "); found {
		return advice + "."
	}
	return problem
}
