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

func TestWhichReturnPathsAreKept(t *testing.T) {
	for _, c := range []struct {
		name, path string
		kept       bool
	}{
		{"with a query", "/me/agents?q=a#row", true},
		{"the longest", "/" + strings.Repeat("a", maxReturnPath-1), true},
		{"too long", "/" + strings.Repeat("a", maxReturnPath), false},
		{"empty", "", false},
		{"relative", "me", false},
		{"a whole URL", "https://other.example/", false},
		{"two slashes", "//other.example", false},
		{"a backslash", `/\other.example`, false},
		{"a tab", "/\t/other.example", false},
		{"a broken escape", "/%zz", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := "/fallback"
			if c.kept {
				want = c.path
			}
			equal(t, LocalPath(c.path, "/fallback"), want)
		})
	}
}

func TestForwardingCountsOnlyFromATrustedProxy(t *testing.T) {
	site := Site{proxies: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}
	for _, c := range []struct{ name, peer, forwarded, want string }{
		{"a stranger", "198.51.100.1:1", "203.0.113.9", "198.51.100.1"},
		{"one proxy", "192.0.2.1:1", "203.0.113.9", "203.0.113.9"},
		{"two proxies after a forged hop", "192.0.2.1:1", "198.51.100.7, 203.0.113.9, 192.0.2.2", "203.0.113.9"},
		{"no address", "192.0.2.1:1", "nonsense", "192.0.2.1"},
		{"IPv6", "[2001:db8::1]:1", "", "2001:db8::/64"},
		{"IPv4 within IPv6", "[::ffff:192.0.2.1]:1", "::ffff:203.0.113.9", "203.0.113.9"},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, site.address(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}), c.want)
		})
	}
}

func TestAPublicURLIsAnOriginThatKeepsPasswordsSafe(t *testing.T) {
	const notAnOrigin, notSecure = "must be a scheme and a host with no path", "must start with https://"
	for typed, reason := range map[string]string{
		"example.com":             notAnOrigin,
		"https://example.com/app": notAnOrigin,
		"https://u:p@example.com": notAnOrigin,
		"ftp://localhost":         notAnOrigin,
		"https://example.com?x":   notAnOrigin,
		"https://:8443":           notAnOrigin,
		"https://my site":         notAnOrigin,
		"http://example.com":      notSecure,
	} {
		t.Run(typed, func(t *testing.T) {
			_, err := NewSite(typed, nil)
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("got %v, want %q", err, reason)
			}
		})
	}
}
