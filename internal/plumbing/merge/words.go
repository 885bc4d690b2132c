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
func Words(before, after string) (changes []Change) {
	for _, line := range compare(strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")) {
		words := compare(word.FindAllString(line.Removed, -1), word.FindAllString(line.Added, -1))
		words[0].Same = line.Same + words[0].Same
		changes = append(changes, words...)
	}
	return changes
}

func compare(a, b []string) (changes []Change) {
	done := 0
	for _, d := range diff(a, b) {
		changes = append(changes, Change{strings.Join(a[done:d.Start], ""), strings.Join(a[d.Start:d.End], ""), strings.Join(b[d.ReplStart:d.ReplEnd], "")})
		done = d.End
	}
	return append(changes, Change{Same: strings.Join(a[done:], "")})
}
