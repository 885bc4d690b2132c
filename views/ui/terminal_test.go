package ui

import (
	"strings"
	"testing"
)

func inner(t *testing.T, text string) string {
	t.Helper()
	return strings.TrimSuffix(strings.TrimPrefix(markupOf(t, Output(text)), `<p class="words">`), "</p>")
}

func TestATerminalsStylesAreShown(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[32mok\x1b[0m <":                   `<span class="t2">ok</span> &lt;`,
		"\x1b[1;91ma\x1b[22mb\x1b[mc":           `<span class="t1 tb">a</span><span class="t1">b</span>c`,
		"\x1b[01;31m\x1b[Khit\x1b[m\x1b[K":      `<span class="t1 tb">hit</span>`,
		"\x1b[38;5;33ma\x1b[38;5;244mb":         `<span class="t6">a</span><span class="t7">b</span>`,
		"\x1b[38;2;250;200;0;4ma":               `<span class="t3 tu">a</span>`,
		"\x1b[38:2::200:0:200ma":                `<span class="t5">a</span>`,
		"\x1b[7;31m FAIL \x1b[27;39m":           `<span class="g1"> FAIL </span>`,
		"\x1b[8mconcealed":                      "concealed",
		"\x1b[30;40mblack\x1b[97;107m on white": "black on white",
		"\x1b[38;2;255;255;255mwhite":           "white",
	} {
		t.Run(text, func(t *testing.T) {
			if got := inner(t, text); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestOtherEscapesStayInSight(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2Jb": "[2Jb", "a\x1b[Kb": "[Kb", "\x1b]0;title\a": "]0;title", "\x1b[38;5m": "[38;5m", "\x1b[300m": "[300m",
		"\x1b[+1m": "[+1m", "\x1b[104;105;116m": "[104;105;116m", "\x1b[" + strings.Repeat("1;", 30) + "m": "[1;1;",
		strings.Repeat("\x1b[1m", maxInARow) + "\x1b[31m\x1b[32m": "[31m",
	} {
		t.Run(text, func(t *testing.T) {
			if got := inner(t, text); !strings.Contains(got, "U+001B</span>"+want) {
				t.Errorf("got %s, want a mark before %s", got, want)
			}
		})
	}
}

func TestColoursReachEveryPartOfAMessageButNotItsTypedForm(t *testing.T) {
	const ok = "\x1b[32mok\x1b[0m"
	texts := []string{ok, "**a** " + ok, "- " + ok, "`" + ok + "`", "```go\n" + ok + "\n```", "    " + ok, "a|b\n-|-\nc|" + ok}
	for _, text := range texts {
		for _, got := range []string{markupOf(t, Markdown(text)), markupOf(t, Prose(text))} {
			if !strings.Contains(got, `<span class="t2">ok</span>`) || strings.Contains(got, "U+001B") {
				t.Errorf("%q gives %s", text, got)
			}
		}
	}
	if got := markupOf(t, TextBlock(ok)); strings.Count(got, "U+001B") != 2 {
		t.Errorf("as typed it is %s", got)
	}
}

func TestExcerptsHaveNoColourCodes(t *testing.T) {
	if got := markupOf(t, Preview("\x1b[32mok\x1b[0m then \x1b[1;3")); got != "ok then " {
		t.Errorf("the preview is %q", got)
	}
	if got := markupOf(t, Excerpt("\x1b[31mFAIL\x1b[0m a", "fail")); got != "<mark>FAIL</mark> a" {
		t.Errorf("the excerpt is %s", got)
	}
}
