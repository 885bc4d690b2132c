package projects

import (
	"strings"

	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/leaks"
)

// Every member reads the ledger, so what may be a file's or an environment's contents is left out of it. These stand in its place.
const (
	hidden  = "…"
	notKept = "(Output not kept.)"
)

const (
	// secretName ends the name of an option or a field that holds a secret.
	secretName  = `(?:password|passwd|passphrase|pwd|secret|token|credentials?|authorization|(?:api|access|secret|private)[_-]?key)`
	secretValue = `(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?:Bearer |Basic )?[^\s:=-]\S*)`
)

var (
	// variableLine is a line of an environment, whose value runs to its end.
	variableLine = lazyRegexp(`^(\s*(?:export |declare -x )?[A-Z_][A-Z0-9_]*=).+`)
	variable     = lazyRegexp(`\b([A-Z_][A-Z0-9_]+=)("[^"\n]*"|'[^'\n]*'|\S+)`)
	// testCount only looks like a variable. A longer number after PASS may be a password.
	testCount    = lazyRegexp(`^\s*(PASS=\d{1,3}|(PASSED|FAIL(ED|URES)?|SKIP(PED)?|ERRORS?|TOTAL|TESTS)=\d+)[,;]?(\s|$)`)
	secretField  = lazyRegexp(`(?i)(` + secretName + `["']? *[:=] *)` + secretValue)
	secretOption = lazyRegexp(`(?i)((?:^|\s)--?(?:[\w.-]*` + secretName + `|pass|key|auth)(?:=| +))` + secretValue)
	urlPassword  = lazyRegexp(`(://[^\s/:@]*:)[^\s/@]+@`)
)

// withoutSecrets masks the well-known credentials in an entry of any type.
func withoutSecrets(entry wire.Entry) wire.Entry {
	entry.Content, entry.FileRef = leaks.Mask(entry.Content), leaks.Mask(entry.FileRef)
	entry.Payload.Rationale = leaks.Mask(entry.Payload.Rationale)
	return entry
}

// hideValues also hides the values of environment variables and whatever is named as a secret, which even a test may print.
// Those go by their names alone, where leaks.Mask passes over a value that does not look random, such as a weak password.
func hideValues(text string) string {
	lines := strings.Split(leaks.Mask(text), "\n")
	for i, line := range lines {
		if variableLine().MatchString(line) && !testCount().MatchString(line) && !readShellLine(line, "").runsTests {
			lines[i] = variableLine().ReplaceAllString(line, "${1}"+hidden)
		}
	}
	return hideValuesInCommand(strings.Join(lines, "\n"))
}

// hideValuesInCommand is hideValues where a value ends with its word.
func hideValuesInCommand(text string) string {
	text = variable().ReplaceAllStringFunc(text, func(assignment string) string {
		if testCount().MatchString(assignment) {
			return assignment
		}
		return variable().ReplaceAllString(assignment, "${1}"+hidden)
	})
	text = urlPassword().ReplaceAllString(text, "${1}"+hidden+"@")
	text = secretOption().ReplaceAllString(text, "${1}"+hidden)
	return secretField().ReplaceAllString(text, "${1}"+hidden)
}

// onlyTotals is what is kept of a test's output that is mixed with something else.
func onlyTotals(output string) string {
	const most = 4
	found := totals().FindAllString(output, -1)
	return strings.TrimSpace(strings.Join(found[max(0, len(found)-most):], ", ") + " " + notKept)
}

// redactTest cleans an agent's own account of a test, which is usually a command and then its output.
func redactTest(text string) string {
	text = withoutColour(text)
	first, output, _ := strings.Cut(text, "\n")
	line := readShellLine(strings.TrimPrefix(first, "$ "), "")
	if output != "" && line.runsTests && line.readsFiles {
		return hideValuesInCommand(line.shown) + "\n" + onlyTotals(output)
	}
	return hideValues(text)
}
