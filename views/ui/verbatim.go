package ui

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/a-h/templ"
)

// Verbatim is Text for what a machine will run. It marks every character that a person cannot see or could take for a space
// or a line's end, even where a language's spelling would excuse it.
func Verbatim(s string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var html strings.Builder
		// The element keeps a first line end, which HTML would drop from a pre.
		html.WriteString("<code>")
		for rest := s; rest != ""; {
			plain := prefixWhile(rest, func(r rune) bool { return !deceives(r) })
			hidden := prefixWhile(rest[len(plain):], deceives)
			rest = rest[len(plain)+len(hidden):]
			html.WriteString(templ.EscapeString(plain))
			if hidden != "" {
				fmt.Fprintf(&html, hiddenMark, templ.EscapeString(name([]rune(hidden))))
			}
		}
		html.WriteString("</code>")
		_, err := io.WriteString(w, html.String())
		return err
	})
}

func deceives(r rune) bool {
	const blankBraille = '\u2800'
	return invisible(r) || r == blankBraille || unicode.IsSpace(r) && r != ' ' && r != '\n' && r != '\t'
}

func prefixWhile(s string, holds func(rune) bool) string {
	return s[:len(s)-len(strings.TrimLeftFunc(s, holds))]
}
