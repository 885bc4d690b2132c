package ui

import (
	"io"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestAPreviewReadsAsPlainWords(t *testing.T) {
	for typed, want := range map[string]string{
		"**Do not** merge `store/keys.go` *yet*":     "Do not merge store/keys.go yet",
		"**see `a**b`** and ``x`y``":                 "see a**b and x`y",
		"## Plan\n\n- one\n* **two**\n\n---\n> said": "Plan • one • two said",
		"Read [the **guide**](https://a.example/g).": "Read the guide (https://a.example/g).",
		"It will:\n\n```go\nx":                       "It will: …",
		"```go\nx := *p * *q\n```":                   "go: x := *p * *q",
		"```\nx\n```\nafter":                         "x …",
		"Results\n| a | b |":                         "Results …",
		"| a | b |\n|---|---|\n| 1 | 2 |":            "| a | b | | 1 | 2 |",
		"日本語**太字**です":                                "日本語太字です",
		"**a\u202eb**":                               `a<span class="hidden-mark" title="Hidden characters">U+202E</span>b`,
	} {
		if got := markupOf(t, Preview(typed)); got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}

func TestAPreviewLeavesAsTypedWhatIsNoFormatting(t *testing.T) {
	for _, typed := range []string{
		"2*3*4 and 2 * 3 * 4", "rm *.go *.md", "src/**/*.js", "f(**kwargs)", "#tavern is #1", "a[i](x)",
		"one ` tick", "**cut o", "-", "***",
	} {
		if got := markupOf(t, Preview(typed)); got != typed {
			t.Errorf("%q gives %q", typed, got)
		}
	}
}

func TestAPreviewHidesNoWord(t *testing.T) {
	pieces := []string{"*", "**", "`", "```", "[", "](http", ")", "# ", "> ", "- ", "---", "|", "\n", " ", "a", "b7", "é"}
	lettersOf := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		typed := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 40).Draw(t, "pieces"), "")
		shown, isCut := strings.CutSuffix(strings.Join(previewLines(typed), " "), "…")
		got, want := lettersOf(shown), lettersOf(typed)
		if !strings.HasPrefix(want, got) || !isCut && got != want {
			t.Fatalf("%q gives %q", typed, shown)
		}
	})
}

func BenchmarkPreview(b *testing.B) {
	typed := strings.Repeat("The build is green again, ", 5) + "so:\n- see `store/keys.go`\n- **do not** merge yet"
	for b.Loop() {
		_ = Preview(typed).Render(b.Context(), io.Discard)
	}
}
