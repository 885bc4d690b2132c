package ui

import (
	"context"
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/a-h/templ"
)

func markupOf(t *testing.T, component templ.Component) string {
	t.Helper()
	return markupUnder(readerContext(t), t, component)
}

// readerContext is a new page of someone who is in the project PAY, and in two whose key is OPS.
func readerContext(t *testing.T) context.Context {
	return WithReader(t.Context(), func() map[string]string { return map[string]string{"PAY": "p1", "OPS": ""} })
}

func markupUnder(ctx context.Context, t *testing.T, component templ.Component) string {
	t.Helper()
	var out strings.Builder
	if err := component.Render(ctx, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var (
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	allowedTag = regexp.MustCompile(`^</?(p|br|hr|em|strong|del|code|pre|small|ul|ol|li|blockquote|a|div|span|mark|bdi|` +
		`table|thead|tbody|tr|th|td|b|i|u|var|ins|button)` +
		`( (class|align|start|rel|dir|title|type|role|tabindex|aria-[a-z]+)="[^"]*"` +
		`| href="(?i:https?://|mailto:)[^"]*"| href="/(me/jump\?q=|projects/p1/tickets/)[\w/-]+")*>$`)
)

func TestMarkdownFormats(t *testing.T) {
	for text, want := range map[string]string{
		"**bold** and `a<b`":          "<strong>bold</strong> and <code>a&lt;b</code>",
		"```go\nx := <-c\n```":        "<small>go</small><pre><code>x := &lt;-c\n</code></pre><button",
		"Sizes:\na|b\n-|-\nc|d":       `aria-label="Table"><table>`,
		"a|b\n-|-\nc|d|one too many":  "c|d|one too many",
		"one\ntwo":                    "<p class=\"words\">one\ntwo</p>",
		"one\nwww.example.com":        `href="http://www.example.com"`,
		"- one\r\n- two":              "<li>one</li>\n<li>two</li>",
		"# Title":                     `<p class="heading"><strong>Title</strong></p>`,
		"[docs](https://example.com)": `docs (<a href="https://example.com" rel="noopener noreferrer nofollow">https://example.com</a>)`,
		"[run](JavaScript:go)":        "run (JavaScript:go)",
		"*a*\u202eb":                  "U+202E",
	} {
		t.Run(text, func(t *testing.T) {
			if got := markupOf(t, Markdown(text)); !strings.Contains(got, want) {
				t.Errorf("%q gives %s, want %s", text, got, want)
			}
		})
	}
}

func TestProseIsOrdinaryMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"_one_ __two__ ~~three~~ a_b_c":  "<em>one</em> <strong>two</strong> <del>three</del> a_b_c",
		"3. a\n4. b":                     "<ol start=\"3\">\n<li>a</li>\n<li>b</li>",
		"+ [x] done\n+ [ ] left":         "☑</span> done</li>\n<li><span class=\"task\">☐</span> left",
		`\*a\* &lt;b&gt; \&amp;`:         "*a* &lt;b&gt; &amp;amp;",
		"`\\* &lt;`":                     `<code>\* &amp;lt;</code>`,
		"a&#8238;b":                      "U+202E",
		"Sizes:\n| a | b |\n|-|-:|\nc|d": "<td>c</td>\n<td align=\"right\">d</td>",
		"a|b\n-|-\nc|d|one too many":     "c|d|one too many",
		"![plot](https://example.com/p)": `plot (<a href="https://example.com/p"`,
		"[unused]: /words":               "[unused]: /words",
	} {
		t.Run(text, func(t *testing.T) {
			if got := markupOf(t, Prose(text)); !strings.Contains(got, want) {
				t.Errorf("%q gives %s, want %s", text, got, want)
			}
		})
	}
}

func TestWhatOnlyLooksLikeMarkdownStaysAsTyped(t *testing.T) {
	for _, typed := range []string{
		"2*3*4", "see __init__.py", "rm build/*.o src/*.o", "ls *.go x*", `\\server\share\_old`,
		"3. a\n7. b\n9. c", "+ new", "~/a and ~~b~~", "&lt; &#8238;",
	} {
		t.Run(typed, func(t *testing.T) {
			shown := html.UnescapeString(anyTag.ReplaceAllString(markupOf(t, Markdown("`x` "+"\n\n"+typed)), ""))
			if !strings.Contains(shown, typed) {
				t.Errorf("%q is shown as %q", typed, shown)
			}
		})
	}
}

func TestMarkdownHidesNoWordAndMakesOnlyHarmlessTags(t *testing.T) {
	parts := []string{
		"<script>", "<img src=x>", "<!--", "-->", "[", "]", "(", ")", "![", "]: ",
		"](javascript:", "](data:", "](https://example.com/", " \"", "\"", "'",
		"`", "```", "~~", "*", "_", "#", "> ", "- ", "|", "\n", "\n\n", "\r", " ", "<", ">", "\\", "&lt;", "needle",
		"1. ", "[x] ", "a|b\n-|-\n", "a\n:-\n", "|needle", "\u00a0", "|a|b|\n|-|-|\n|", "\\|", "    ", "\t",
		"```go\n", "```diff\n", "```html\n", "```console\n", "```yaml\n", "```\n@@ -", "\n```\n", "/*", "//", "$ ", "+", "\u202e",
		"\x1b[", "\x1b[8m", "\x1b[30;40m", "\x1b[38;5;", "\x1b[48;2;1;2;3m", "\x1b]0;", "\x1b[K", "\a", "m", "1;",
		"@", "@acme/", "acme/", "PAY-", "PAY-1", "OPS-2", "needle", "needle",
	}
	formats := []func(string) templ.Component{func(text string) templ.Component { return Markdown(text, "acme") }, Prose, Output}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 15000 {
		var text strings.Builder
		for range 1 + random.IntN(14) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		got := markupOf(t, formats[i%len(formats)](text.String()))
		for _, tag := range anyTag.FindAllString(got, -1) {
			if !allowedTag.MatchString(tag) {
				t.Fatalf("%q makes %s", text.String(), tag)
			}
		}
		shown := html.UnescapeString(anyTag.ReplaceAllString(got, ""))
		if strings.Count(shown, "needle") != strings.Count(text.String(), "needle") {
			t.Fatalf("%q is shown as %q", text.String(), shown)
		}
	}
}

func TestCostlyMarkdownIsShownAsTyped(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("[a](", 8000), strings.Repeat("> ", 500) + "deep", strings.Repeat("*a ", 9000),
	} {
		t.Run(text[:12], func(t *testing.T) {
			if typed := markupOf(t, TextBlock(text)); markupOf(t, Markdown(text)) != typed || markupOf(t, Prose(text)) != typed {
				t.Errorf("%.20q was formatted", text)
			}
		})
	}
}

func TestAnExcerptMarksEveryWordInAnyCase(t *testing.T) {
	for _, c := range []struct{ text, query, want string }{
		{"Fixed OPS-7 <today>", "today ops-7", "Fixed <mark>OPS-7</mark> &lt;<mark>today</mark>&gt;"},
		{"Große Straße", "STRASSE", "Große <mark>Straße</mark>"},
		{"设置已经保存", "保存", "设置已经<mark>保存</mark>"},
		{strings.Repeat("a", 400) + " end", "end", "…" + strings.Repeat("a", 276) + " <mark>end</mark>"},
	} {
		t.Run(c.query, func(t *testing.T) {
			if got := markupOf(t, Excerpt(c.text, c.query)); got != c.want {
				t.Errorf("%q in %q gives %s", c.query, c.text, got)
			}
		})
	}
}
