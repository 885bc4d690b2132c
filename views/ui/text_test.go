package ui

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestHiddenCharactersAreMarked(t *testing.T) {
	for text, want := range map[string]string{
		"report\u202egpj.exe":                      "report[U+202E]gpj.exe",
		"to\u200bken":                              "to[U+200B]ken",
		"a\u200db\u200cc\u200f":                    "a[U+200D]b[U+200C]c[U+200F]",
		"ok\U000E0067\U000E006F":                   "ok[hidden: go]",
		"\U0001F3F4\U000E0067\U000E006F\U000E007F": "\U0001F3F4[hidden: go U+E007F]",
		"\U0001F600\ufe0f\ufe01\U000E0100":         "\U0001F600\ufe0f[U+FE01 U+E0100]",
		"\u0645\u200c\u200c\u0645":                 "\u0645\u200c[U+200C]\u0645",
		"\x1b[2J\u3164\ufeff":                      "[U+001B][2J[U+3164 U+FEFF]",
	} {
		t.Run(text, func(t *testing.T) {
			if got := Plain(text); got != want {
				t.Errorf("%+q: got %+q, want %+q", text, got, want)
			}
		})
	}
}

func TestRealWritingStaysIntact(t *testing.T) {
	for _, text := range []string{
		"בוקר טוב\u200f!", "صباح الخير", "نمی\u200cدانم", "क्\u200dष", "葛\U000E0100", "tabs\tand\r\nlines",
		"👨\u200d👩\u200d👧", "🧑🏽\u200d🚀", "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "↔\ufe0f", flags[1],
	} {
		t.Run(text, func(t *testing.T) {
			if HasHidden(text) {
				t.Errorf("%+q became %+q", text, Plain(text))
			}
		})
	}
}

func TestTextIsNeverMarkup(t *testing.T) {
	ourMark := regexp.MustCompile(`<span class="hidden-mark" title="Hidden characters">([^<]*)</span>`)
	letter := rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("<>&\"'\u202e\u200d\U000E003C\U000E0022\U0001F3F4")))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(letter).Draw(t, "text")
		var out strings.Builder
		if err := Text(text).Render(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		bare := ourMark.ReplaceAllString(out.String(), "[$1]")
		if strings.ContainsAny(bare, "<>\"\u202e") || html.UnescapeString(bare) != Plain(text) {
			t.Fatalf("%+q became %+q", text, out.String())
		}
	})
}

func TestRelativeTimes(t *testing.T) {
	now := time.Now()
	for gap, want := range map[time.Duration]string{
		59 * time.Second: "just now",
		-time.Second:     "just now",
		time.Minute:      "1 minute ago",
		47 * time.Hour:   "1 day ago",
		-2 * time.Hour:   "in 2 hours",
		800 * day:        "2 years ago",
	} {
		t.Run(gap.String(), func(t *testing.T) {
			if got := relative(now, now.Add(-gap)); got != want {
				t.Errorf("%s: got %q", gap, got)
			}
		})
	}
}
