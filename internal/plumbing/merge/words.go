package merge

import (
	"regexp"
	"strings"
)

// Change is text that stayed, and then what was removed and added after it.
type Change struct{ Same, Removed, Added string }

// Scripts that put no space between words are compared character by character.
var word = regexp.MustCompile(`(?s)[\p{Han}\p{Hiragana}\p{Katakana}]|[^\pP\pZ\pS\s\p{Han}\p{Hiragana}\p{Katakana}]+|.`)

// Words compares two texts. Lines are compared first, so that words are matched only with those nearby.
func Words(before, after string) []Change {
	var changes []Change
	for _, line := range compare(strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")) {
		words := compare(word.FindAllString(line.Removed, -1), word.FindAllString(line.Added, -1))
		words[0].Same = line.Same + words[0].Same
		changes = append(changes, words...)
	}
	return changes
}

// compare diffs two texts that have been split into lines or words. It returns at least one change.
func compare(before, after []string) []Change {
	var changes []Change
	done := 0
	for _, edit := range diff(before, after) {
		changes = append(changes, Change{
			Same:    strings.Join(before[done:edit.Start], ""),
			Removed: strings.Join(before[edit.Start:edit.End], ""),
			Added:   strings.Join(after[edit.ReplStart:edit.ReplEnd], ""),
		})
		done = edit.End
	}
	return append(changes, Change{Same: strings.Join(before[done:], "")})
}
