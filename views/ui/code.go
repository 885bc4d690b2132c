package ui

import (
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
)

// A lexer takes about a millisecond for each kilobyte, and far more where it backtracks. Code past any of these is shown plain.
// The sizes are met first, so that a page looks the same each time; the time is for code that was made to be slow.
const (
	maxCodeLine   = 1000
	maxCodeInText = 16 << 10
	maxCodeInPage = 96 << 10
	maxLexing     = 250 * time.Millisecond
	maxOneMatch   = 100 * time.Millisecond
)

func init() { chroma.MatchTimeout = maxOneMatch }

// code writes a block of code under its label, which may name its language.
func (t *typesetter) code(label, source string) {
	t.html(`<div class="code">`)
	if label != "" {
		t.html("<small>", escaped(label), "</small>")
	}
	t.html("<pre><code>")
	if hasColours(source) {
		outside := t.pen
		t.pen = pen{}
		t.coloured(source, t.text)
		t.pen = outside
	} else if tokens := t.tokens(label, source); tokens != nil {
		t.highlight(tokens)
	} else {
		t.html(escapedCode(source))
	}
	t.html(`</code></pre><button class="copy needs-script" type="button"><span aria-live="polite">Copy</span></button></div>`)
}

// tokens is nil for code that is shown plain.
func (t *typesetter) tokens(label, source string) []chroma.Token {
	lexer, page := lexerFor(label, source), t.reader
	if lexer == nil || page == nil || page.lexing >= maxLexing || hasLongLine(source) ||
		t.highlighted+len(source) > maxCodeInText || page.highlighted+len(source) > maxCodeInPage {
		return nil
	}
	t.highlighted += len(source)
	page.highlighted += len(source)
	began := time.Now()
	tokens := lex(lexer, source, began.Add(maxLexing-page.lexing))
	page.lexing += time.Since(began)
	return tokens
}

func hasLongLine(source string) bool {
	for line := range strings.Lines(source) {
		if len(line) > maxCodeLine {
			return true
		}
	}
	return false
}

// lex returns tokens that spell exactly the source, or nil.
func lex(lexer chroma.Lexer, source string, deadline time.Time) (tokens []chroma.Token) {
	// chroma panics when a match takes too long.
	defer func() {
		if recover() != nil {
			tokens = nil
		}
	}()
	all, err := lexer.Tokenise(source)
	if err != nil {
		return nil
	}
	for token := range all {
		rest, isNext := strings.CutPrefix(source, token.Value)
		if !isNext || time.Now().After(deadline) {
			return nil
		}
		source, tokens = rest, append(tokens, token)
	}
	if source != "" {
		return nil
	}
	return tokens
}

// highlight gives neighbours that look alike one element, and plain tokens none.
func (t *typesetter) highlight(tokens []chroma.Token) {
	var current look
	var run strings.Builder
	flush := func() {
		t.html(current.open, escapedCode(run.String()), current.end)
		run.Reset()
	}
	for _, token := range tokens {
		if next := lookOf(token.Type); next != current {
			flush()
			current = next
		}
		run.WriteString(token.Value)
	}
	flush()
}

// escapedCode leaves quotes alone, of which code has many.
func escapedCode(source string) string { return reveal(source, codeEscaper.Replace, hiddenMark) }

var codeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
