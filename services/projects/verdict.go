package projects

import (
	"regexp"
	"slices"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

// roundTestsSQL is the latest tests of ticket $1 after position $2, the latest first. It takes in twice what one handoff can log.
const roundTestsSQL = `(
	SELECT json_agg(json_build_object('text', content, 'result', result) ORDER BY position DESC) FROM (
		SELECT content, result, position FROM ledger WHERE ticket_id = $1 AND position > $2 AND type = 'TESTED'
		ORDER BY position DESC LIMIT 200) tests)`

// decidingTest is the test that speaks for a round of work: a failure that nothing has cleared, or else the latest, if there is one.
func decidingTest(latestFirst []wire.Proof, report wire.Report, verification string) *wire.Proof {
	if resultOf(report.TestResults) == wire.Failed {
		return &wire.Proof{Text: report.TestResults, Result: wire.Failed}
	}
	if len(latestFirst) == 0 {
		return nil
	}
	whole := runOf(verification, verification)
	var later []testRun
	for _, test := range latestFirst {
		run := runOf(test.Text, verification)
		if test.Result != wire.Failed {
			later = append(later, run)
		} else if !slices.ContainsFunc(later, func(again testRun) bool { return again.repeats(run, whole) }) {
			return &test
		}
	}
	return &latestFirst[0]
}

// testRun is which tests were run, and where. Either is empty if it was not said.
type testRun struct{ command, directory string }

// displayOption changes how tests are run or shown, and not which.
var displayOption = regexp.MustCompile(` (-v+|-q|--verbose|-count=\d+)\b`)

// runOf reads the command on an entry's first line. A line that also says how it came out is a sentence.
func runOf(content, verification string) testRun {
	first, _, _ := strings.Cut(content, "\n")
	if resultOf(first) != wire.NotStated {
		return testRun{}
	}
	line := readShellLine(strings.TrimPrefix(first, "$ "), verification)
	if line.tests && line.testCommands == nil {
		return testRun{verification, line.directory}
	}
	return testRun{displayOption.ReplaceAllString(strings.Join(line.testCommands, "; "), ""), line.directory}
}

// repeats reports whether a run may have covered an earlier one. The ticket's whole command covers any other of its runner.
func (r testRun) repeats(earlier, whole testRun) bool {
	switch {
	case r.command == "" || earlier.command == "":
		return true
	case r.directory != "" && earlier.directory != "" && r.directory != earlier.directory:
		return false
	}
	return r.command == earlier.command ||
		r.command == whole.command && testCommand.FindString(r.command) == testCommand.FindString(earlier.command)
}
