package ui_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/views/ui"
)

func TestACommandHidesNothing(t *testing.T) {
	mark := regexp.MustCompile(`<span class="hidden-mark"[^>]*>(.*?)</span>`)
	for name, test := range map[string]struct{ command, want string }{
		"markup":                 {"\ncat <a >b\t&", "\ncat &lt;a &gt;b\t&amp;"},
		"a carriage return":      {"echo a\rb", "echo a[U+000D]b"},
		"spaces that split none": {"rm a\u00a0b\u2800c", "rm a[U+00A0]b[U+2800]c"},
		"a joiner in a word":     {"ls ب\u200c\u202e", "ls ب[U+200C U+202E]"},
		"tag characters":         {"ls\U000E003C\U000E0062", "ls[hidden: &lt;b]"},
	} {
		t.Run(name, func(t *testing.T) {
			var html strings.Builder
			if err := ui.Verbatim(test.command).Render(t.Context(), &html); err != nil {
				t.Fatal(err)
			}
			if got := mark.ReplaceAllString(html.String(), "[$1]"); got != "<code>"+test.want+"</code>" {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
