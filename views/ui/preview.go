package ui

import (
	"strings"

	"github.com/a-h/templ"
)

const fence = "```"

// Preview is the start of a message as plain words, for one line of a list. It ends before a block of code or a table.
// It drops only marks and colours. A list has dozens of these, which is why it does not run the Markdown parser.
func Preview(start string) templ.Component {
	// The start may end inside a colour's code.
	if i := strings.LastIndexByte(start, '\x1b'); i >= 0 && strings.Trim(start[i+1:], "[0123456789;:…") == "" {
		start = start[:i]
	}
	start = withoutColours(start)
	if !strings.ContainsAny(start, markup) {
		return Text(start)
	}
	return Text(strings.Join(previewLines(start), " "))
}

func previewLines(start string) []string {
	lines := strings.Split(strings.TrimSpace(start), "\n")
	if strings.HasPrefix(lines[0], fence) && strings.Count(lines[0], "`") == len(fence) {
		return previewCode(lines)
	}
	startsWithTable := strings.HasPrefix(lines[0], "|")
	var shown []string
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if i > 0 && strings.HasPrefix(line, fence) || strings.HasPrefix(line, "|") && !startsWithTable {
			return append(shown, "…")
		}
		if line != "" && !isRule(line) {
			shown = append(shown, withoutInlineMarks(withoutLineMarks(line)))
		}
	}
	return shown
}

// previewCode gives a block of code as it was typed, after its label.
func previewCode(lines []string) []string {
	var shown []string
	if label := strings.TrimSpace(lines[0][len(fence):]); label != "" {
		shown = append(shown, label+":")
	}
	for i := 1; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if line != fence {
			shown = append(shown, line)
		} else if i+1 < len(lines) {
			return append(shown, "…")
		}
	}
	return shown
}

// isRule reports whether a line only draws one, across the text or under a table's head.
func isRule(line string) bool {
	return strings.Contains(line, "---") && strings.Trim(line, "-|: ") == ""
}

// withoutLineMarks drops what makes a line a quotation or a heading, and gives a list's item a bullet.
func withoutLineMarks(line string) string {
	for strings.HasPrefix(line, "> ") {
		line = line[len("> "):]
	}
	mark, words, _ := strings.Cut(line, " ")
	switch {
	case words == "":
		return line
	case mark == "-" || mark == "*":
		return "• " + words
	case strings.Trim(mark, "#") == "":
		return words
	}
	return line
}
