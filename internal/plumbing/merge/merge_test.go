package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshdeck/meshdeck/internal/plumbing/merge"
)

func TestWhatMergesAndWhatConflicts(t *testing.T) {
	const conflict = "conflict"
	for _, c := range []struct{ name, base, mine, theirs, want string }{
		{"neighbouring lines", "a\nb", "A\nb", "a\nB", "A\nB"},
		{"an addition at each end", "a", "a\nb", "z\na", "z\na\nb"},
		{"a removal and an addition", "a\nb\n", "b\n", "a\nb\nc\n", "b\nc\n"},
		{"the same edit twice", "a", "b", "b", "b"},
		{"an insertion before an edit", "a\nb", "a\nx\nb", "a\nB", "a\nx\nB"},
		{"a move and an edit", "a\nb\nc\nd", "b\na\nc\nd", "a\nb\nc\nD", "b\na\nc\nD"},
		{"two edits of one line", "a", "b", "c", conflict},
		{"two first texts", "", "b", "c", conflict},
		{"two insertions at one place", "a", "a\nb", "a\nc", conflict},
		{"a removal of an edited line", "a\nb", "a", "a\nB", conflict},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := conflict
			if parts := merge.Lines(c.base, c.mine, c.theirs); merge.Clean(parts) {
				got = merge.Text(parts)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEachChangedLineIsInTheResultOrInAConflict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base []string
		for i := range rapid.IntRange(1, 300).Draw(t, "lines") {
			base = append(base, rapid.SampledFrom([]string{fmt.Sprint("line ", i), fmt.Sprint("line ", i), "", "- same"}).Draw(t, "line"))
		}
		edit := func(who string) (lines []string) {
			rarity := rapid.IntRange(2, 60).Draw(t, "rarity")
			for i, line := range base {
				fresh := fmt.Sprint(who, i)
				switch rapid.IntRange(0, rarity).Draw(t, "edit") {
				case 0:
					lines = append(lines, line, fresh)
				case 1:
					lines = append(lines, fresh)
				case 2: // The line is removed.
				default:
					lines = append(lines, line)
				}
			}
			return lines
		}
		join := func(lines []string) string { return strings.Join(lines, "\n") }
		mine, theirs := edit("mine "), edit("theirs ")
		var keptMine, keptTheirs, settled []string
		for _, part := range merge.Lines(join(base), join(mine), join(theirs)) {
			keptMine, keptTheirs = append(keptMine, part.Mine...), append(keptTheirs, part.Theirs...)
			if !part.Conflict {
				settled = append(settled, part.Mine...)
			}
		}
		for _, side := range [][2][]string{{mine, keptMine}, {theirs, keptTheirs}} {
			for _, line := range side[0] {
				if !slices.Contains(base, line) && !slices.Contains(side[1], line) {
					t.Fatalf("%q was lost", line)
				}
			}
		}
		for _, line := range settled {
			if strings.HasPrefix(line, "line") && (!slices.Contains(mine, line) || !slices.Contains(theirs, line)) {
				t.Fatalf("%q was removed, and came back unasked", line)
			}
		}
		if parts := merge.Lines(join(base), join(mine), join(base)); !merge.Clean(parts) || merge.Text(parts) != join(mine) {
			t.Fatal("an edit did not survive a merge with no edit")
		}
	})
}

func TestAWordDiffHoldsBothTexts(t *testing.T) {
	want := merge.Change{Same: "use ", Removed: "Go", Added: "Rust"}
	if got := merge.Words("use Go now", "use Rust now")[0]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab \n.支é")))
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		var was, now string
		for _, c := range merge.Words(before, after) {
			was, now = was+c.Same+c.Removed, now+c.Same+c.Added
		}
		if was != before || now != after {
			t.Fatalf("got %q and %q", was, now)
		}
	})
}
