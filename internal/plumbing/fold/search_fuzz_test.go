package fold_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/fold"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{"Straße  İstanbul", `100%_done\`, "％＿＼", "e\u0301 ﷺ"} {
		f.Add(seed)
	}
	literal, escape := regexp.MustCompile(`^%(?:[^\\%_]|\\[\\%_])+%$`), regexp.MustCompile(`\\(.)`)
	f.Fuzz(func(t *testing.T, query string) {
		if !guard.IsText(query) {
			return
		}
		for _, pattern := range fold.Patterns(query) {
			if !literal.MatchString(pattern) || !guard.IsText(pattern) {
				t.Fatalf("%q gives the pattern %q, which is not literal", query, pattern)
			}
			word := escape.ReplaceAllString(pattern[1:len(pattern)-1], "$1")
			if !strings.Contains(fold.Text("before "+query+" after"), word) {
				t.Errorf("%q does not find a text that holds it, for want of %q", query, word)
			}
		}
	})
}
