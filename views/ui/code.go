package ui

import (
	"crypto/sha256"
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
	} else if runs := t.runs(label, source); runs != nil {
		t.highlight(source, runs)
	} else {
		t.html(escapedCode(source))
	}
	t.html(`</code></pre><button class="copy needs-script" type="button"><span aria-live="polite">Copy</span></button></div>`)
}

// run is a stretch of code that looks alike. It says where that ends, and holds none of its words.
type run struct {
	end   uint16
	token int16
}

// runs is nil for code that is shown plain.
func (t *typesetter) runs(label, source string) []run {
	lexer, page := lexerFor(label, source), t.reader
	if lexer == nil || page == nil || hasLongLine(source) ||
		t.highlighted+len(source) > maxCodeInText || page.highlighted+len(source) > maxCodeInPage {
		return nil
	}
	t.highlighted += len(source)
	page.highlighted += len(source)
	block := sha256.Sum256([]byte(label + "\n" + source))
	runs, known := page.earlier[block]
	if !known {
		if page.lexing >= maxLexing {
			return nil
		}
		began := time.Now()
		runs = lex(lexer, source, began.Add(maxLexing-page.lexing))
		page.lexing += time.Since(began)
	}
	if page.highlights != nil {
		page.highlights[block] = runs
	}
	return runs
}

func hasLongLine(source string) bool {
	for line := range strings.Lines(source) {
		if len(line) > maxCodeLine {
			return true
		}
	}
	return false
}

// lex returns runs that spell exactly the source, or nil.
func lex(lexer chroma.Lexer, source string, deadline time.Time) (runs []run) {
	// chroma panics when a match takes too long.
	defer func() {
		if recover() != nil {
			runs = nil
		}
	}()
	tokens, err := lexer.Tokenise(source)
	if err != nil {
		return nil
	}
	end := 0
	for token := range tokens {
		if !strings.HasPrefix(source[end:], token.Value) || time.Now().After(deadline) {
			return nil
		}
		end += len(token.Value)
		if last := len(runs) - 1; last >= 0 && lookOf(chroma.TokenType(runs[last].token)) == lookOf(token.Type) {
			runs = runs[:last]
		}
		runs = append(runs, run{end: uint16(end), token: int16(token.Type)}) //nolint:gosec // A block has 16 KiB at most.
	}
	if end != len(source) {
		return nil
	}
	return runs
}

// highlight gives each run one element, and a plain one none.
func (t *typesetter) highlight(source string, runs []run) {
	var start uint16
	for _, run := range runs {
		look := lookOf(chroma.TokenType(run.token))
		t.html(look.open, escapedCode(source[start:run.end]), look.end)
		start = run.end
	}
}

// escapedCode leaves quotes alone, of which code has many.
func escapedCode(source string) string { return reveal(source, codeEscaper.Replace, hiddenMark) }

var codeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
