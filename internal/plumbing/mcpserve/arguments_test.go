package mcpserve

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/api"
)

type sampleRow struct {
	Title string   `json:"title"`
	Done  bool     `json:"done,omitempty"`
	Files []string `json:"files,omitempty"`
	Size  int      `json:"size,omitempty"`
}

type sampleArguments struct {
	Text    string              `json:"text"`
	Note    string              `json:"note,omitempty"`
	Ack     bool                `json:"ack,omitempty"`
	Limit   *int                `json:"limit,omitempty"`
	Version *int                `json:"version,omitempty"`
	Queue   *bool               `json:"queue,omitempty"`
	Rows    []sampleRow         `json:"rows,omitempty"`
	Row     *sampleRow          `json:"row,omitempty"`
	Title   api.Field[string]   `json:"title,omitzero"`
	Mode    api.Field[string]   `json:"mode,omitzero"`
	Posters api.Field[[]string] `json:"posters,omitzero"`
	Raw     []json.RawMessage   `json:"raw,omitempty"`
	As      string              `json:"as,omitempty"`
}

func (sampleArguments) Limits() api.Limits {
	return api.Limits{"limit": {Min: 1, Max: 200}, "mode": api.OneOf("open", "announce")}
}

func decodeSample(sent string) (in sampleArguments, err error) {
	tool := Tool{Name: "sample", Effect: Writes, Without: []string{"as"}}
	_, err = tool.decode(tool.shape(reflect.TypeFor[sampleArguments]()), []byte(sent), &in)
	return in, err
}

func TestEmptyOptionsAreLeftOutUnlessTheyMeanSomething(t *testing.T) {
	for sent, want := range map[string]sampleArguments{
		`{"limit": 0, "ack": "", "rows": "", "note": [], "queue": "", "as": "", "mode": ""}`: {},
		`{"limit": "0", "version": null, "row": {"title": "", "files": [ ]}, "posters": ""}`: {},
		`{"version": 0, "queue": false}`:       {Version: new(0), Queue: new(false)},
		`{"title": "", "posters": "[]"}`:       {Title: api.Set(""), Posters: api.Set([]string{})},
		`{"title": null, "mode": null}`:        {Title: api.Set(""), Mode: api.Set("")},
		`{"LIMIT": 5.0, "Ack": " True "}`:      {Limit: new(5), Ack: true},
		`"{\"note\": \"null\"}"`:               {Note: "null"},
		`{"raw": ["{}", "a\u0000\\u0000", 0]}`: {Raw: []json.RawMessage{[]byte(`"{}"`), []byte(`"a␀\\u0000"`), []byte("0")}},
	} {
		t.Run(sent, func(t *testing.T) {
			got, err := decodeSample(sent)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	for sent, says := range map[string]string{
		`{"text": 5}`:                       "`text` must be text",
		`{"note": 0}`:                       "`note` must be text",
		`{"ack": "yes"}`:                    "`ack` must be true or false",
		`{"limit": "5.5"}`:                  "`limit` must be a whole number",
		`{"limit": "NaN"}`:                  "`limit` must be a whole number",
		`{"rows": "[] and more"}`:           "`rows` must be a list",
		`{"rows": "[{\"size\": \"big\"}]"}`: "`size` must be a whole number",
		`{"posters": "[\"a\\u0000\"]"}`:     "NUL",
		`{"text": "\u0000", "raw": []}`:     "NUL",
		"{\"posters\": \"[\\\"\xff\\\"]\"}": "UTF-8",
		`{"AS": "someone"}`:                 "does not take `as`",
		`{"nmae": ""}`:                      "nmae",
		`{"part": 2}`:                       "part",
	} {
		t.Run(sent, func(t *testing.T) {
			if _, err := decodeSample(sent); !api.HasStatus(err, 400) || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v, want a refusal that says %q", err, says)
			}
		})
	}
}

// sloppy writes JSON as a model may: anything but text is sometimes put inside a string.
type sloppy struct{ *rapid.T }

func (s sloppy) quote(text string) string {
	quoted, err := api.Marshal(text)
	if err != nil {
		s.Fatal(err)
	}
	return string(quoted)
}

func (s sloppy) perhapsQuoted(raw string) string {
	if rapid.Bool().Draw(s.T, "quoted") {
		return s.quote(raw)
	}
	return raw
}

// option writes a member, or for one that is not in use some empty value.
func (s sloppy) option(name string, used bool, raw string) string {
	if !used {
		return s.quote(name) + ":" + rapid.SampledFrom([]string{`""`, `0`, `[]`, `null`, `{}`}).Draw(s.T, "empty")
	}
	return s.quote(name) + ":" + s.perhapsQuoted(raw)
}

func list[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

func (s sloppy) row(row sampleRow) string {
	members := []string{
		`"title":` + s.quote(row.Title), s.option("done", row.Done, "true"),
		s.option("files", len(row.Files) > 0, list(row.Files, s.quote)), s.option("size", row.Size != 0, strconv.Itoa(row.Size)),
	}
	return s.perhapsQuoted("{" + strings.Join(members, ",") + "}")
}

func TestArgumentsMeanTheSameHoweverSloppilyTheyAreWritten(t *testing.T) {
	anyText := rapid.Map(rapid.String(), func(text string) string { return strings.ReplaceAll(text, "\x00", "") })
	text := rapid.OneOf(anyText, rapid.SampledFrom([]string{"true", "5", "0", "null", "[]", `["a"]`, `{"a": 1}`, `"x"`, `\u0000`}))
	row := rapid.Custom(func(t *rapid.T) sampleRow {
		return sampleRow{
			Title: text.Draw(t, "title"), Done: rapid.Bool().Draw(t, "done"),
			Files: rapid.SliceOfN(text, 0, 3).Draw(t, "files"), Size: rapid.IntRange(-9999, 9999).Draw(t, "size"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		s, limit := sloppy{t}, rapid.IntRange(0, 3).Draw(t, "limit")
		want := sampleArguments{
			Text: text.Draw(t, "text"), Title: api.Set(text.Draw(t, "title")), Ack: rapid.Bool().Draw(t, "ack"),
			Rows: rapid.SliceOfN(row, 0, 3).Draw(t, "rows"),
		}
		if limit > 0 {
			want.Limit = &limit
		}
		members := []string{
			`"text":` + s.quote(want.Text), `"title":` + s.quote(want.Title.Value), s.option("ack", want.Ack, "true"),
			s.option("limit", limit > 0, strconv.Itoa(limit)), s.option("rows", len(want.Rows) > 0, list(want.Rows, s.row)),
			s.option("row", false, ""), s.option("as", false, ""),
		}
		sent := "{" + strings.Join(rapid.Permutation(members).Draw(t, "order"), ",") + "}"
		got, err := decodeSample(sent)
		if err != nil {
			t.Fatalf("%s: %v", sent, err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("%s: %s", sent, diff)
		}
	})
}
