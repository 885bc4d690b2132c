package delta_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	"github.com/meshdeck/meshdeck/views/ui"
	"github.com/meshdeck/meshdeck/web/delta"
)

// row is an entry of a list, which may be an item.
type row struct {
	id, lines   int
	head, words string
	isItem      bool
}

func (r row) component() templ.Component {
	element := templ.Join(
		templ.Raw(fmt.Sprintf(`<li id="r%d" title="%s"><b>%[2]s</b>`, r.id, templ.EscapeString(r.head))),
		ui.Ago(time.Unix(0, 0)),
		templ.Raw(strings.Repeat("<p>"+templ.EscapeString(r.words)+"</p>", r.lines)+"</li>"),
	)
	if r.isItem {
		return ui.Item(element)
	}
	return element
}

// list renders rows as a region, some minutes after their time.
func list(t rapid.TB, rows []row, minutes int64) ui.Region {
	var children []templ.Component
	for _, r := range rows {
		children = append(children, r.component())
	}
	page := templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return ui.Live("list").Render(templ.WithChildren(ctx, templ.Join(children...)), w)
	})
	regions, err := ui.Regions(ui.WithNow(context.Background(), time.Unix(60*minutes, 0)), page)
	if err != nil {
		t.Fatal(err)
	}
	return regions[0]
}

// apply sends a region to a tab, which must then have what a fresh load gives. It returns the change.
func apply(t rapid.TB, tab harness.Regions, memory *delta.Memory, region ui.Region) string {
	change, has, err := memory.Change(region)
	if err != nil {
		t.Fatal(err)
	}
	if err := tab.Apply("list", change); err != nil {
		t.Fatal(err)
	}
	if got, want := tab.HTML("list"), harness.RegionsOf(region.HTML).HTML("list"); got != want {
		t.Fatalf("after %s\nthe tab has %s\nand a fresh load %s", change, got, want)
	}
	*memory = has
	return string(change)
}

var words = rapid.SampledFrom([]string{
	"", "a", "b", "two\nlines", `<!--"end"-->`, ` data-item="x">`, "</time>", "$1 ☃", strings.Repeat("long ", 70),
})

func TestChangesAlwaysGiveWhatAFreshLoadGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		region := list(t, rows, 0)
		tab, memory, made := harness.RegionsOf(region.HTML), delta.Memory{}, 0
		place := func(t *rapid.T) int {
			if len(rows) == 0 {
				t.Skip("no rows")
			}
			return rapid.IntRange(0, len(rows)-1).Draw(t, "place")
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for range rapid.IntRange(1, 5).Draw(t, "rows") {
					made++
					added := row{made, rapid.IntRange(0, 4).Draw(t, "lines"), words.Draw(t, "head"), words.Draw(t, "words"), made%4 > 0}
					rows = slices.Insert(rows, rapid.IntRange(0, len(rows)).Draw(t, "at"), added)
				}
			},
			"remove":    func(t *rapid.T) { i := place(t); rows = slices.Delete(rows, i, i+1) },
			"swap":      func(t *rapid.T) { i, j := place(t), place(t); rows[i], rows[j] = rows[j], rows[i] },
			"new head":  func(t *rapid.T) { rows[place(t)].head = words.Draw(t, "head") },
			"new words": func(t *rapid.T) { rows[place(t)].words = words.Draw(t, "words") },
			"reconnect": func(t *rapid.T) {
				claims := tab.Claims()
				memory = delta.Claims(claims[:len(claims)-rapid.IntRange(0, len(claims)).Draw(t, "cut off")])["list"]
				if memory.Hash == region.Hash && rapid.Bool().Draw(t, "before the next change") {
					memory = memory.Confirm(region)
				}
			},
			"": func(t *rapid.T) {
				rows = rows[max(0, len(rows)-12):]
				region = list(t, rows, rapid.Int64Range(0, 200).Draw(t, "minutes"))
				apply(t, tab, &memory, region)
			},
		})
	})
}

func TestOnlyWhatDiffersIsSent(t *testing.T) {
	long := strings.Repeat("long ", 300)
	var rows []row
	for i := range 100 {
		rows = append(rows, row{id: i, lines: 3, head: "head", words: fmt.Sprint(i, long), isItem: true})
	}
	tab, memory := harness.Regions{}, delta.Memory{}
	first := list(t, rows, 0)
	apply(t, tab, &memory, first)
	if later := list(t, rows, 90); later.Hash != first.Hash || later.HTML == first.HTML {
		t.Error("the words of a time must change, and the hash must not")
	}
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"the first makes way", func() { rows = rows[1:] }},
		{"one moves", func() { rows[0], rows[50] = rows[50], rows[0] }},
		{"one has another head", func() { rows[40].head = "other" }},
		{"the tab reconnects after a gap", func() { memory, rows = delta.Claims(tab.Claims())["list"], rows[:3] }},
	} {
		t.Run(step.name, func(t *testing.T) {
			step.change()
			if change := apply(t, tab, &memory, list(t, rows, 90)); len(change) > 300 {
				t.Errorf("sent %d bytes: %.500s", len(change), change)
			}
		})
	}
}
