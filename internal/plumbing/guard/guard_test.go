package guard

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAReturnPathNeverLeavesTheSite(t *testing.T) {
	base, _ := url.Parse("https://site.example/page")
	piece := rapid.SampledFrom([]string{"/", `\`, "\t", "\n", "\r", ".", "..", "evil.example", "@", ":", "https:", "%2f", "?", "#", " "})
	rapid.Check(t, func(t *rapid.T) {
		path := LocalPath(strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), ""), "/")
		asBrowsersRead := strings.NewReplacer(`\`, "/", "\t", "", "\n", "", "\r", "").Replace(path)
		if to, err := base.Parse(asBrowsersRead); err != nil || to.Host != base.Host {
			t.Fatalf("%q leads to %v (%v)", path, to, err)
		}
	})
}

func TestForwardingCountsOnlyFromATrustedProxy(t *testing.T) {
	site := Site{proxies: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}
	for _, c := range []struct{ peer, forwarded, want string }{
		{"198.51.100.1:1", "203.0.113.9", "198.51.100.1"},
		{"192.0.2.1:1", "203.0.113.9", "203.0.113.9"},
		{"192.0.2.1:1", "198.51.100.7, 203.0.113.9, 192.0.2.2", "203.0.113.9"},
		{"192.0.2.1:1", "nonsense", "192.0.2.1"},
		{"[2001:db8::1]:1", "", "2001:db8::/64"},
	} {
		if got := site.address(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAPublicURLIsAnOriginThatKeepsPasswordsSafe(t *testing.T) {
	for _, bad := range []string{"example.com", "http://example.com", "https://example.com/app", "https://u:p@example.com", "ftp://localhost", "https://example.com?x"} {
		if _, err := NewSite(bad, nil); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
