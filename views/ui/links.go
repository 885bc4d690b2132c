package ui

import (
	"slices"
	"strings"
)

// linked writes s, with each ticket's key and each handle as a link.
func (t *typesetter) linked(s string) {
	written := 0
	for at := 0; t.reader != nil; {
		sign := strings.IndexAny(s[at:], "-@/")
		if sign < 0 {
			break
		}
		// The whole run is judged, so that no part of a path, a branch or a mail address becomes a link.
		start := at + len(strings.TrimRightFunc(s[at:at+sign], inReference))
		run := prefixWhile(s[start:], inReference)
		at = start + len(run)
		word := strings.TrimRight(run, ".")
		if tag := t.linkTag(word); tag != "" {
			t.text(s[written:start])
			t.html(tag, word, "</a>")
			written = start + len(word)
		}
	}
	t.text(s[written:])
}

// linkTag opens a word's link, or is "" if it has none. The word holds nothing that HTML or a query would need escaped.
func (t *typesetter) linkTag(word string) string {
	if t.isHandle(word) {
		// The palette offers what the reader can open of that name, and says nothing of anyone else.
		return `<a class="ref" href="/me/jump?q=` + strings.TrimPrefix(word, "@") + `" aria-haspopup="dialog">`
	}
	key, number, _ := strings.Cut(word, "-")
	if len(key) < 2 || !isUpper(rune(key[0])) || !consistsOf(key, isKeyLetter) || !consistsOf(number, isDigit) || number[0] == '0' {
		return ""
	}
	project, isReaders := t.reader.projects()[key]
	if !isReaders {
		return ""
	}
	if project == "" {
		return `<a class="ref" href="/me/jump?q=` + word + `" aria-haspopup="dialog">`
	}
	return `<a class="ref" href="/projects/` + escaped(project) + `/tickets/` + word + `">`
}

func (t *typesetter) isHandle(word string) bool {
	const shortestAccount, longestName = 3, 32
	isName := func(name string) bool { return len(name) <= longestName && consistsOf(name, inName) }
	handle, hasSign := strings.CutPrefix(word, "@")
	account, name, hasName := strings.Cut(handle, "/")
	if len(account) < shortestAccount || !isName(account) || hasName && !isName(name) {
		return false
	}
	return hasSign || hasName && slices.Contains(t.accounts, account)
}

func consistsOf(s string, holds func(rune) bool) bool { return s != "" && prefixWhile(s, holds) == s }

func isDigit(r rune) bool     { return r >= '0' && r <= '9' }
func isUpper(r rune) bool     { return r >= 'A' && r <= 'Z' }
func isLetter(r rune) bool    { return isUpper(r) || r >= 'a' && r <= 'z' }
func isKeyLetter(r rune) bool { return isUpper(r) || isDigit(r) }
func inName(r rune) bool      { return isLetter(r) || isDigit(r) || r == '-' || r == '_' }
func inReference(r rune) bool { return inName(r) || r == '@' || r == '/' || r == '.' }
