package check_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/check"
)

// example is some input as typed, and either what it is tidied to or the sentence that refuses it.
type example struct{ name, typed, want, refusal string }

func runExamples(t *testing.T, tidy func(value *string) error, examples []example) {
	for _, c := range examples {
		t.Run(c.name, func(t *testing.T) {
			value := c.typed
			wantRefusal(t, tidy(&value), c.refusal)
			if c.refusal == "" && value != c.want {
				t.Errorf("got %q, want %q", value, c.want)
			}
		})
	}
}

// wantRefusal expects a 400 with this sentence at the field named "field", or with no sentence a success.
func wantRefusal(t *testing.T, err error, sentence string) {
	t.Helper()
	if sentence == "" {
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	if !api.HasStatus(err, http.StatusBadRequest) {
		t.Fatalf("got %v, want a refusal", err)
	}
	if got := api.AsError(err).About("field"); got != sentence {
		t.Errorf("got %q, want %q", got, sentence)
	}
}

func TestHandle(t *testing.T) {
	const rule = "A handle is 3 to 32 letters, digits and hyphens, with no hyphen at either end."
	runExamples(t, func(value *string) error { return check.Handle("field", value) }, []example{
		{name: "plain", typed: "acme-2", want: "acme-2"},
		{name: "capitals", typed: "AcMe", want: "acme"},
		{name: "pasted with @ and spaces", typed: " @ acme\r\n", want: "acme"},
		{name: "after a no-break space", typed: "\u00a0acme", want: "acme"},
		{name: "shortest", typed: "abc", want: "abc"},
		{name: "longest", typed: strings.Repeat("a", 32), want: strings.Repeat("a", 32)},
		{name: "empty", refusal: rule},
		{name: "too short", typed: "ab", refusal: rule},
		{name: "too long", typed: strings.Repeat("a", 33), refusal: rule},
		{name: "a hyphen first", typed: "-acme", refusal: rule},
		{name: "a hyphen last", typed: "acme-", refusal: rule},
		{name: "an underscore", typed: "ac_me", refusal: rule},
		{name: "two words", typed: "acme inc", refusal: rule},
		{name: "an email address", typed: "ann@acme.example", refusal: rule},
		{name: "an accent", typed: "café", refusal: rule},
		{name: "the Kelvin sign", typed: "\u212aelvin", refusal: rule},
	})
}

func TestName(t *testing.T) {
	const rule = "A name is 1 to 32 letters (A to Z), digits, hyphens and underscores, with no spaces."
	runExamples(t, func(value *string) error { return check.Name("field", value) }, []example{
		{name: "its case is kept", typed: "Code_Review-2", want: "Code_Review-2"},
		{name: "pasted with @ and spaces", typed: "\t@bot ", want: "bot"},
		{name: "shortest", typed: "a", want: "a"},
		{name: "longest", typed: strings.Repeat("a", 32), want: strings.Repeat("a", 32)},
		{name: "only an @", typed: " @ ", refusal: rule},
		{name: "too long", typed: strings.Repeat("a", 33), refusal: rule},
		{name: "two words", typed: "my bot", refusal: rule},
		{name: "two lines", typed: "bot\nbot", refusal: rule},
		{name: "with its account", typed: "acme/bot", refusal: rule},
		{name: "another script", typed: "机器人", refusal: rule},
	})
}

const sixOfFive = "The field may have 5 characters at most, and this has 6."

func TestLine(t *testing.T) {
	runExamples(t, func(value *string) error { return check.Line("field", value, 5) }, []example{
		{name: "blank", typed: " \n"},
		{name: "spaces are tidied before counting", typed: "  ab \r\n\t cd ", want: "ab cd"},
		{name: "characters count and not bytes", typed: "日本語です", want: "日本語です"},
		{name: "too long", typed: "ab cde", refusal: sixOfFive},
	})
}

func TestRequiredLine(t *testing.T) {
	runExamples(t, func(value *string) error { return check.RequiredLine("field", value, 5) }, []example{
		{name: "filled in", typed: " a  b ", want: "a b"},
		{name: "empty", refusal: "The field is required."},
		{name: "blank", typed: " \t\r\n\u3000", refusal: "The field is required."},
		{name: "too long", typed: "abcdef", refusal: sixOfFive},
	})
}

func TestParagraphs(t *testing.T) {
	runExamples(t, func(value *string) error { return check.Paragraphs("field", value, 5) }, []example{
		{name: "a browser's line ends count once", typed: "\r\na\r\n\r\nbc\r\n", want: "a\n\nbc"},
		{name: "a bare carriage return", typed: "a\rb", want: "a\nb"},
		{name: "indentation is kept", typed: "a\n  b", want: "a\n  b"},
		{name: "too long", typed: "abc\nde", refusal: sixOfFive},
	})
}

func TestSize(t *testing.T) {
	const twoOfOne = "The field may be 1 KiB at most, and this is 2 KiB."
	runExamples(t, func(value *string) error { return check.Size("field", *value, 1024) }, []example{
		{name: "at the limit", typed: strings.Repeat("a", 1024), want: strings.Repeat("a", 1024)},
		{name: "one byte more is rounded up", typed: strings.Repeat("a", 1025), refusal: twoOfOne},
		{name: "bytes count and not characters", typed: strings.Repeat("é", 1024), refusal: twoOfOne},
	})
}

func TestOneOf(t *testing.T) {
	const rule = "The field must be one of: open, closed."
	runExamples(t, func(value *string) error { return check.OneOf("field", value, "open", "closed") }, []example{
		{name: "capitals and spaces", typed: " Closed\n", want: "closed"},
		{name: "blank is the first", typed: " ", want: "open"},
		{name: "part of a word", typed: "close", refusal: rule},
	})
	runExamples(t, func(value *string) error { return check.OneOf("field", value, "", "open", "closed") }, []example{
		{name: "an optional one may stay empty"},
		{name: "empty is not offered as a word", typed: "ajar", refusal: rule},
	})
}

func TestBetween(t *testing.T) {
	const rule = "`field` must be from 1 to 200."
	for _, c := range []struct {
		name    string
		value   int
		refusal string
	}{{"lowest", 1, ""}, {"highest", 200, ""}, {"zero", 0, rule}, {"negative", -1, rule}, {"too high", 201, rule}} {
		t.Run(c.name, func(t *testing.T) { wantRefusal(t, check.Between("field", c.value, 1, 200), c.refusal) })
	}
}
