package projects

import (
	"slices"
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
)

// decidingTest is the test that speaks for a round of work: a failure that nothing has cleared, or else the latest, if there is one.
func decidingTest(latestFirst []wire.Proof, report wire.Report, verification string) *wire.Proof {
	if resultOf(report.TestResults) == wire.Failed {
		return &wire.Proof{Text: report.TestResults, Result: wire.Failed}
	}
	if len(latestFirst) == 0 {
		return nil
	}
	ticketRun := runOf(verification, verification)
	var later []testRun
	for _, test := range latestFirst {
		run := runOf(test.Text, verification)
		if test.Result != wire.Failed {
			later = append(later, run)
		} else if !slices.ContainsFunc(later, func(again testRun) bool { return again.covers(run, ticketRun) }) {
			return &test
		}
	}
	return &latestFirst[0]
}

// testRun is which tests were run, and where. Either is empty if it was not said.
type testRun struct{ command, directory string }

// displayOption changes how tests are run or shown, and not which.
var displayOption = lazyRegexp(` (-v+|-q|--verbose|-count=\d+)\b`)

// runOf reads the command on an entry's first line. A line that also says how it came out is a sentence.
func runOf(content, verification string) testRun {
	first, _, _ := strings.Cut(content, "\n")
	if resultOf(first) != wire.NotStated {
		return testRun{}
	}
	line := readShellLine(strings.TrimPrefix(first, "$ "), verification)
	if line.runsTests && line.testCommands == nil {
		return testRun{command: verification, directory: line.directory}
	}
	command := displayOption().ReplaceAllString(strings.Join(line.testCommands, "; "), "")
	return testRun{command: command, directory: line.directory}
}

// covers reports whether a run may have covered an earlier one. The ticket's whole command covers any other of its runner.
func (r testRun) covers(earlier, ticketRun testRun) bool {
	switch {
	case r.command == "" || earlier.command == "":
		return true
	case r.directory != "" && earlier.directory != "" && r.directory != earlier.directory:
		return false
	}
	sameRunner := testCommand().FindString(r.command) == testCommand().FindString(earlier.command)
	return r.command == earlier.command || r.command == ticketRun.command && sameRunner
}
