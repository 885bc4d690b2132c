package messaging

import (
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"@Acme/Bot", "acme/#room", "https://meshdeck.invalid/c/tavern/", "https://meshdeck.invalid/@acme", "//x/%00", "//x/%ff", "c_1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if !guard.IsText(typed) {
			return
		}
		parsed := parseAddress(typed)
		if !guard.IsText(parsed.key) {
			t.Errorf("%q gives %q, which no query could take", typed, parsed.key)
		}
		if padded := parseAddress(" \t" + typed + "\r\n"); padded != parsed {
			t.Errorf("%q gives %v, but with spaces around it %v", typed, parsed, padded)
		}
	})
}
