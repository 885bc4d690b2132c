package ui

import (
	"html"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/chroma/v3"
)

func fenced(label, source string) string { return "```" + label + "\n" + source + "```\n" }

func TestCodeIsHighlighted(t *testing.T) {
	for text, want := range map[string]string{
		fenced("Go x.go", "func f() { return \"<\" } // a\n"): `<b>func</b> <var>f</var>() { <b>return</b> <u>"&lt;"</u> } <i>// a`,
		fenced("diff", "-a\n-b\n+c\n d\n"):                    "<del>-a\n-b\n</del><ins>+c\n</ins> d\n",
		fenced("", "--- a\n+++ b\n+c\n"):                      "+c\n</ins>",
		fenced("", "func f()\n"):                              "<code>func f()\n</code>",
		fenced("nothing", "func f()\n"):                       "<code>func f()\n</code>",
		fenced("go", "\"a\u202e\"\n"):                         "U+202E",
	} {
		t.Run(text, func(t *testing.T) {
			if got := markupOf(t, Markdown(text)); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestEveryLanguageHasALexerAndKeepsTheCodeAsWritten(t *testing.T) {
	const source = "$ if (a < \"b&c\") {\n\t# x /* 'y' */ <i>\n\n+ é 1.5 }\n"
	for _, label := range slices.Concat(languages, slices.Collect(maps.Keys(otherNames))) {
		if lexerFor(label, source) == nil {
			t.Errorf("%s has no lexer", label)
		}
		_, code, _ := strings.Cut(markupOf(t, Markdown(fenced(label, source))), "<pre>")
		code, _, _ = strings.Cut(code, "</pre>")
		if got := html.UnescapeString(anyTag.ReplaceAllString(code, "")); got != source {
			t.Errorf("%s shows %q", label, got)
		}
	}
}

func TestCodePastALimitIsPlain(t *testing.T) {
	block := func(size int) string {
		return fenced("diff", strings.Repeat("+"+strings.Repeat("a", 510)+"\n", size/512))
	}
	for name, c := range map[string]struct {
		messages []string
		want     int
	}{
		"a line":    {[]string{fenced("diff", "+"+strings.Repeat("a", maxCodeLine)+"\n")}, 0},
		"a block":   {[]string{block(maxCodeInText + 512)}, 0},
		"a message": {[]string{strings.Repeat(block(maxCodeInText/2), 3)}, 2},
		"a page":    {slices.Repeat([]string{block(maxCodeInText)}, 9), maxCodeInPage / maxCodeInText},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, got := readerContext(t), 0
			for _, message := range c.messages {
				got += strings.Count(markupUnder(ctx, t, Markdown(message)), "<ins>")
			}
			if got != c.want {
				t.Errorf("%d blocks are highlighted, want %d", got, c.want)
			}
		})
	}
}

func TestALexerThatBacktracksIsGivenUp(t *testing.T) {
	endless := chroma.MustNewLexer(nil, func() chroma.Rules { return chroma.Rules{"root": {{Pattern: `(a+)+\1b`, Type: chroma.Keyword}}} })
	began := time.Now()
	tokens := lex(endless, strings.Repeat("a", 100)+"!b", began.Add(time.Hour))
	if tokens != nil || time.Since(began) > 1900*time.Millisecond {
		t.Errorf("it gave %d tokens after %s", len(tokens), time.Since(began))
	}
	if lex(lexerFor("go", ""), "func f()\n", began) != nil {
		t.Error("it went on past its deadline")
	}
	ctx := readerContext(t)
	readerOf(ctx).lexing = maxLexing
	if got := markupUnder(ctx, t, Markdown(fenced("go", "func f()\n"))); !strings.Contains(got, "<code>func f()\n</code>") {
		t.Errorf("a page with no time left has %s", got)
	}
}

func TestAPageThatIsRenderedAgainLexesOnlyNewCodeAndForgetsWhatHasGone(t *testing.T) {
	kept, erased := Markdown(fenced("go", "func kept() {}\n")), Markdown(fenced("go", "func erased() {}\n"))
	first := readerContext(t)
	highlights := ReuseHighlights(first, nil)
	want := markupUnder(first, t, kept)
	markupUnder(first, t, erased)

	again := readerContext(t)
	highlights = ReuseHighlights(again, highlights)
	if got := markupUnder(again, t, kept); got != want || readerOf(again).lexing != 0 || len(highlights) != 1 {
		t.Errorf("it gave %s after lexing for %s, and keeps %d blocks", got, readerOf(again).lexing, len(highlights))
	}
}
