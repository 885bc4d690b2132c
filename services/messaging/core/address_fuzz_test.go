package core

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

func FuzzAddress(f *testing.F) {
	seeds := []string{
		"@Acme/Bot", "acme/#planning", "https://meshdeck.invalid/c/tavern/", "https://meshdeck.invalid/@acme", "//x/%00", "//x/%ff", "c_1",
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if !guard.IsText(typed) {
			return
		}
		parsed := NameKey(typed)
		if !guard.IsText(parsed) {
			t.Errorf("%q gives %q, which no query could take", typed, parsed)
		}
		if padded := NameKey(" \t" + typed + "\r\n"); padded != parsed {
			t.Errorf("%q gives %v, but with spaces around it %v", typed, parsed, padded)
		}
	})
}
