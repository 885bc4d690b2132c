package ui

import (
	"context"
	"io"
	"strings"
	"unicode"

	"github.com/a-h/templ"
	"golang.org/x/text/unicode/norm"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
)

// An excerpt starts this many characters before its first hit, and has this many in all.
const excerptLead, excerptLength = 60, 280

// Excerpt shows the part of a text around a query's first word, with every word marked.
func Excerpt(text, query string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		letters := []rune(norm.NFC.String(withoutColours(text)))
		hit := findHits(letters, fold.Words(query))
		first := 0
		for first < len(letters) && !hit[first] {
			first++
		}
		start := max(0, min(first%max(len(letters), 1)-excerptLead, len(letters)-excerptLength))
		stop := min(len(letters), start+excerptLength)
		var out strings.Builder
		if start > 0 {
			out.WriteString("…")
		}
		// Hidden characters are judged in the whole text, since a hit may cut a word in two.
		hidden := findHidden(letters)
		for end := start; start < stop; start = end {
			for end < stop && hit[end] == hit[start] && hidden[end] == hidden[start] {
				end++
			}
			run := templ.EscapeString(string(letters[start:end]))
			if hidden[start] {
				run = strings.Replace(hiddenMark, "%s", templ.EscapeString(name(letters[start:end])), 1)
			}
			if hit[start] {
				run = "<mark>" + run + "</mark>"
			}
			out.WriteString(run)
		}
		if stop < len(letters) {
			out.WriteString("…")
		}
		return templ.Raw(out.String()).Render(ctx, w)
	})
}

// findHits marks the letters that fold into any of the words.
// Folding can change a letter's length, so each folded byte remembers its letter.
func findHits(letters []rune, words []string) []bool {
	var folded strings.Builder
	folded.Grow(len(letters))
	from := make([]int, 0, len(letters))
	for i, r := range letters {
		if r <= unicode.MaxASCII {
			folded.WriteByte(byte(unicode.ToLower(r)))
		} else {
			folded.WriteString(fold.Text(string(r)))
		}
		for len(from) < folded.Len() {
			from = append(from, i)
		}
	}
	hit := make([]bool, len(letters))
	for _, word := range words {
		for offset := 0; ; offset += len(word) {
			next := strings.Index(folded.String()[offset:], word)
			if next < 0 {
				break
			}
			offset += next
			for _, i := range from[offset : offset+len(word)] {
				hit[i] = true
			}
		}
	}
	return hit
}
