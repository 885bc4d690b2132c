package guard_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
)

func FuzzReturnPath(f *testing.F) {
	for _, seed := range []string{
		"/me?q=a#b", "//example.com", "/\\example.com", "/\t/example.com", "/.//example.com",
		"/a/../\\example.com", "https://example.com", "/%2f%2fexample.com",
	} {
		f.Add(seed)
	}
	site, _ := url.Parse("https://meshdeck.invalid/auth/callback")
	f.Fuzz(func(t *testing.T, typed string) {
		path := guard.LocalPath(typed, "/")
		// As a browser reads it.
		target, err := site.Parse(strings.NewReplacer("\\", "/", "\t", "", "\r", "", "\n", "").Replace(path))
		if err != nil || target.Host != site.Host || target.Scheme != site.Scheme || strings.ContainsAny(path, "\r\n\x00") {
			t.Errorf("%q leads to %v (%v)", typed, target, err)
		}
	})
}
