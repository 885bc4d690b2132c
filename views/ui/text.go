package ui

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/a-h/templ"
)

const (
	hiddenMark = `<span class="hidden-mark" title="Hidden characters">%s</span>`

	nonJoiner = '\u200c'
	joiner    = '\u200d'
)

// flags are the only emoji that tag characters spell: England, Scotland and Wales.
var flags = []string{
	"\U0001F3F4\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// Text shows someone's words as text. Characters that a person cannot see but an agent would read become visible marks.
func Text(s string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		_, err := io.WriteString(w, escaped(s))
		return err
	})
}

func escaped(s string) string { return reveal(s, templ.EscapeString[string], hiddenMark) }

// Plain is Text for a place that takes no markup, such as a title.
func Plain(s string) string {
	return reveal(s, func(visible string) string { return visible }, "[%s]")
}

// HasHidden reports whether Text would mark anything in s.
func HasHidden(s string) bool { return Plain(s) != s }

// reveal passes visible runs through escape, and names each run of hidden characters in the mark format.
func reveal(s string, escape func(string) string, mark string) string {
	if printableASCII(s) || !strings.ContainsFunc(s, invisible) {
		return escape(s)
	}
	var out strings.Builder
	runes := []rune(s)
	hidden := findHidden(runes)
	for start, end := 0, 0; start < len(runes); start = end {
		for end < len(runes) && hidden[end] == hidden[start] {
			end++
		}
		if hidden[start] {
			words := name(runes[start:end])
			if mark == hiddenMark {
				words = templ.EscapeString(words)
			}
			fmt.Fprintf(&out, mark, words)
		} else {
			out.WriteString(escape(string(runes[start:end])))
		}
	}
	return out.String()
}

// printableASCII settles most texts at a fraction of the cost of decoding them.
func printableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// name spells out a run. Tag characters mirror ASCII, so the words that they smuggle are shown.
func name(run []rune) string {
	var words strings.Builder
	for i, r := range run {
		isTag := func(r rune) bool { return r >= 0xE0020 && r < 0xE007F }
		if i > 0 && (!isTag(r) || !isTag(run[i-1])) {
			words.WriteByte(' ')
		}
		switch {
		case !isTag(r):
			fmt.Fprintf(&words, "U+%04X", r)
		case i == 0 || !isTag(run[i-1]):
			words.WriteString("hidden: " + string(r-0xE0000))
		default:
			words.WriteRune(r - 0xE0000)
		}
	}
	return words.String()
}

func invisible(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t' && r != '\r'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

func findHidden(runes []rune) []bool {
	hidden := make([]bool, len(runes))
	at := func(i int) rune {
		if i < 0 || i >= len(runes) {
			return ' '
		}
		return runes[i]
	}
	for i := 0; i < len(runes); i++ {
		if length := flagLength(runes[i:]); length > 0 {
			i += length - 1
		} else {
			hidden[i] = invisible(runes[i]) && !belongs(at(i-1), runes[i], at(i+1))
		}
	}
	return hidden
}

func flagLength(runes []rune) int {
	const length = 7
	if runes[0] == '\U0001F3F4' && len(runes) >= length {
		for _, flag := range flags {
			if string(runes[:length]) == flag {
				return length
			}
		}
	}
	return 0
}

// belongs reports whether an invisible character is doing its ordinary job between these neighbours.
func belongs(before, r, after rune) bool {
	switch r {
	case joiner:
		return (isEmoji(before) || before == '\ufe0f') && isEmoji(after) || joins(before)
	case nonJoiner:
		return joins(before)
	case '\u200e', '\u200f', '\u061c':
		return rightToLeft(before) || rightToLeft(after)
	case '\ufe0e', '\ufe0f':
		return isEmoji(before) || after == '\u20e3'
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.In(before, unicode.Han, unicode.Mongolian) && !invisible(before)
}

func isEmoji(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSymbol(r) || strings.ContainsRune("‼⁉ℹ〰〽", r) || (r >= 0x1F000 && r <= 0x1FAFF))
}

func rightToLeft(r rune) bool {
	return unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko) && !invisible(r)
}

// joins reports whether r is of a script whose spelling uses joiners.
func joins(r rune) bool {
	const firstIndic, lastIndic = 0x0900, 0x0DFF
	return rightToLeft(r) || (r >= firstIndic && r <= lastIndic) || unicode.In(r, unicode.Myanmar, unicode.Khmer) && !invisible(r)
}
