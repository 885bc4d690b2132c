package core

import "strings"

// namesIn finds the handles that a text has as whole words, in any letter case, and says of each whether it ever has an @ before it.
// A word ends where the interrupt policy's does, so acme/bot does not name acme. Nor does acme.com, or bob@acme.
func namesIn(text string, isHandle func(word string) bool) map[string]bool {
	named := map[string]bool{}
	inWord := func(i int) bool { return i >= 0 && i < len(text) && isWordByte(text[i]) }
	for start := 0; start < len(text); start++ {
		if !inWord(start) {
			continue
		}
		end := start
		for inWord(end) || inWord(end+1) && (text[end] == '.' || text[end] == '@') {
			end++
		}
		if word := strings.ToLower(text[start:end]); isHandle(word) {
			named[word] = named[word] || start > 0 && text[start-1] == '@'
		}
		start = end
	}
	return named
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '/' || b == '-'
}
