// Package fold makes text comparable in any letter case, so that searching does not depend on the database's locale.
package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxQuery is the longest search, in characters.
const MaxQuery = 200

// Text folds case, composes accents and narrows full-width forms.
func Text(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(s)
	}
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(s)))
}

// Words splits a query into its folded words.
func Words(query string) []string { return strings.Fields(Text(query)) }

// Holds reports whether a text has every one of some Words.
func Holds(text string, words []string) bool {
	text = Text(text)
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Patterns gives a query's words as LIKE patterns, in which every character stands for itself.
func Patterns(query string) []string {
	patterns := []string{}
	for _, word := range Words(query) {
		patterns = append(patterns, "%"+likeEscaper.Replace(word)+"%")
	}
	return patterns
}

// IsWord reports whether one character can be a word by itself, as in Chinese, Japanese and Korean, or as an emoji is.
func IsWord(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.So)
}

// Searchable reports whether a query is long enough for a search, and not too long.
func Searchable(query string) bool {
	letters := []rune(strings.TrimSpace(query))
	if len(letters) == 1 {
		return IsWord(letters[0])
	}
	return len(letters) > 1 && len(letters) <= MaxQuery
}
