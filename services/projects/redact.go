package projects

import (
	"regexp"
	"strings"
)

// The ledger can never forget, so what may be a file's or an environment's contents is left out of it. These stand in its place.
const (
	hidden  = "…"
	notKept = "(Output not kept.)"
)

var (
	// variableLine is a line of an environment, whose value runs to its end.
	variableLine = regexp.MustCompile(`^(\s*(?:export |declare -x )?[A-Z_][A-Z0-9_]*=).+`)
	variable     = regexp.MustCompile(`\b([A-Z_][A-Z0-9_]+=)("[^"\n]*"|'[^'\n]*'|\S+)`)
	urlPassword  = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+@`)
)

// hideValues hides the values of environment variables and the passwords of addresses, which even a test may print.
func hideValues(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if variableLine.MatchString(line) && !readShellLine(line, "").tests {
			lines[i] = variableLine.ReplaceAllString(line, "${1}"+hidden)
		}
	}
	return hideValuesInCommand(strings.Join(lines, "\n"))
}

// hideValuesInCommand is hideValues where a value ends with its word.
func hideValuesInCommand(text string) string {
	return urlPassword.ReplaceAllString(variable.ReplaceAllString(text, "${1}"+hidden), "${1}"+hidden+"@")
}

// onlyTotals is what is kept of a test's output that is mixed with something else.
func onlyTotals(output string) string {
	const most = 4
	found := totals.FindAllString(output, -1)
	return strings.TrimSpace(strings.Join(found[max(0, len(found)-most):], ", ") + " " + notKept)
}

// withoutContents cleans an agent's own account of a test, which is usually a command and then its output.
func withoutContents(text string) string {
	first, output, _ := strings.Cut(text, "\n")
	if line := readShellLine(strings.TrimPrefix(first, "$ "), ""); output != "" && line.tests && line.reads {
		return hideValuesInCommand(line.shown) + "\n" + onlyTotals(output)
	}
	return hideValues(text)
}
