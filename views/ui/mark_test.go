package ui

import (
	"fmt"
	"testing"
)

func TestInitialsTakeInTheEndOfAName(t *testing.T) {
	for handle, want := range map[string]string{
		"acme": "Ac", "acme/reviewer": "Re", "acme/docs-writer": "DW", "acme/sample-shop-2": "S2", "acme/shop_114": "S14",
		"acme/gpt4": "G4", "acme/x": "X", "acme/42": "42", "acme/--": "", "": "", `<a href="b">`: "AB",
	} {
		if got := Initials(handle); got != want {
			t.Errorf("%q has the initials %q, want %q", handle, got, want)
		}
	}
}

func TestSessionsThatBeginAlikeHaveDifferentMarks(t *testing.T) {
	seen := map[string]bool{}
	for i := 1; i <= 15; i++ {
		// One id for all is the worst case: they share a colour and a shape.
		seen[markupOf(t, Mark("p_1", fmt.Sprintf("acme/sample-shop-%d", i)))] = true
	}
	if len(seen) != 15 {
		t.Errorf("15 sessions have %d marks", len(seen))
	}
}

func TestIdsSpreadOverEveryColourAndShape(t *testing.T) {
	const each = 100
	counts := map[string]int{}
	for i := range each * hues * shapes {
		counts[MarkClasses(fmt.Sprintf("p_%d", i))]++
	}
	if len(counts) != hues*shapes {
		t.Errorf("%d of %d looks are used", len(counts), hues*shapes)
	}
	for look, count := range counts {
		if count < each/2 || count > each*2 {
			t.Errorf("%q is used %d times, want about %d", look, count, each)
		}
	}
}
