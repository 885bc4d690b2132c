package ui_test

import (
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/views/ui"
)

// FuzzMarkdown repeats its input up to the largest message, which is where a cost that grows with the square shows.
func FuzzMarkdown(f *testing.F) {
	seeds := []string{
		"*a ", "[", "[a](", "![a](http://b) ", "> ", "- a\n  ", "`a``", "<script>", "[a](javascript:b)",
		"a@b.", "http://a.b(", "www.a_", "&#8238;", "1. ", "_a ", "~~a ", "a|b\n-|-\n", `\&`,
		"\x1b[31ma", "\x1b[", "PAY-1 @acme/a ", "\n```go\n\"a\\", "\n```css\na{b:c", "\n```ruby\n<<a /", "\n```\na\n```", "|a\n|-\n\n",
	}
	for _, seed := range seeds {
		f.Add(seed, uint16(1400))
		f.Add(seed, uint16(65535))
	}
	active := regexp.MustCompile(`(?i)<(script|img|iframe|style|form)|<a href="(?:[^hm]|h[^t])|<a class="ref" href="(?:[^/]|/[^mp])`)
	f.Fuzz(func(t *testing.T, unit string, times uint16) {
		if unit == "" || !utf8.ValidString(unit) {
			return
		}
		text := "*" + strings.Repeat(unit, min(int(times), (64<<10)/len(unit)))
		var before, after runtime.MemStats
		var out strings.Builder
		runtime.ReadMemStats(&before)
		began := time.Now()
		ctx := ui.WithReader(t.Context(), func() map[string]string { return map[string]string{"PAY": "p1"} })
		err := templ.Join(ui.Markdown(text, "acme"), ui.Prose(text), ui.Output(text), ui.Preview(text)).Render(ctx, &out)
		took := time.Since(began)
		runtime.ReadMemStats(&after)
		if err != nil {
			t.Fatal(err)
		}
		if memory := after.TotalAlloc - before.TotalAlloc; took > 5*time.Second || memory > 128<<20 {
			t.Errorf("%q × %d took %s and %d MiB", unit, times, took, memory>>20)
		}
		if found := active.FindString(out.String()); found != "" {
			t.Errorf("%q gives %s", unit, found)
		}
	})
}
