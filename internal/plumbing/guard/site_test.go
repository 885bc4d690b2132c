package guard

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/meshdeck/meshdeck/api"
)

const publicOrigin, localOrigin = "https://site.example", "http://127.0.0.1:8080"

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func newSite(t *testing.T, publicURL string) Site {
	t.Helper()
	site, err := NewSite(publicURL, nil)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

// serve passes a request through a site's guards to handler.
func serve(site Site, r *http.Request, handler http.HandlerFunc) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	site.Wrap(handler).ServeHTTP(w, r)
	return w
}

func answerNothing(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

func TestAPublicURLIsReadAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		" HTTPS://Site.Example/\n":  publicOrigin, //nolint:gocritic // The spaces are the point.
		"https://site.example:443":  publicOrigin,
		"https://site.example:8443": "https://site.example:8443",
		"http://localhost:80":       "http://localhost",
		"http://[::1]:8080/":        "http://[::1]:8080",
	} {
		t.Run(typed, func(t *testing.T) { equal(t, newSite(t, typed).Origin, want) })
	}
}

func TestOnlyThisMachinesNamesAreLoopback(t *testing.T) {
	for hostname, want := range map[string]bool{
		"localhost": true, "LOCALHOST": true, "127.0.0.1": true, "127.8.8.8": true, "::1": true,
		"": false, "0.0.0.0": false, "192.0.2.1": false, "localhost.example": false, "127.0.0.1.example": false,
	} {
		t.Run(hostname, func(t *testing.T) { equal(t, IsLoopback(hostname), want) })
	}
}

func TestWhichRequestsPassTheGuards(t *testing.T) {
	const passed = http.StatusNoContent
	html, crossSite := http.Header{"Accept": {"text/html"}}, http.Header{"Sec-Fetch-Site": {"cross-site"}}
	subdomain, otherOrigin := http.Header{"Sec-Fetch-Site": {"same-site"}}, http.Header{"Origin": {"https://other.example"}}
	for _, c := range []struct {
		name, method, host string
		header             http.Header
		status             int
		location           string
	}{
		{"the public name", http.MethodGet, "SITE.example", html, passed, ""},
		{"another name", http.MethodGet, "other.example", html, http.StatusMisdirectedRequest, ""},
		{"another port", http.MethodGet, "site.example:81", nil, http.StatusMisdirectedRequest, ""},
		{"a program on this machine", http.MethodGet, "127.0.0.1:8080", nil, passed, ""},
		{"a browser on this machine", http.MethodGet, "localhost:8080", html, http.StatusFound, publicOrigin + "/me?q=a"},
		{"a post on this machine", http.MethodPost, "localhost:8080", html, passed, ""},
		{"a link from another site", http.MethodGet, "site.example", crossSite, passed, ""},
		{"a post from another site", http.MethodPost, "site.example", crossSite, http.StatusForbidden, ""},
		{"a post from a subdomain", http.MethodPost, "site.example", subdomain, http.StatusForbidden, ""},
		{"a post from another origin", http.MethodPost, "site.example", otherOrigin, http.StatusForbidden, ""},
		{"a post from this origin", http.MethodPost, "site.example", http.Header{"Origin": {publicOrigin}}, passed, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := httptest.NewRequest(c.method, "http://"+c.host+"/me?q=a", nil)
			maps.Copy(r.Header, c.header)
			w := serve(newSite(t, publicOrigin), r, answerNothing)
			equal(t, w.Code, c.status)
			equal(t, w.Header().Get("Location"), c.location)
			equal(t, w.Header().Get("Content-Security-Policy"), contentSecurityPolicy)
			equal(t, w.Header().Get("X-Content-Type-Options"), "nosniff")
			equal(t, w.Header().Get("Referrer-Policy"), "same-origin")
			equal(t, w.Header().Get("Cache-Control"), "no-store")
			equal(t, w.Header().Get("Strict-Transport-Security"), "max-age=31536000")
		})
	}
}

func TestAPlainSiteDoesNotDemandHTTPS(t *testing.T) {
	w := serve(newSite(t, localOrigin), httptest.NewRequest(http.MethodGet, localOrigin, nil), answerNothing)
	equal(t, w.Header().Get("Strict-Transport-Security"), "")
}

func TestAHandlerLearnsWhereARequestCameFromAndTo(t *testing.T) {
	site := newSite(t, publicOrigin)
	for _, origin := range []string{publicOrigin, localOrigin} {
		t.Run(origin, func(t *testing.T) {
			r := httptest.NewRequest(http.MethodGet, origin, nil)
			r.RemoteAddr = "198.51.100.1:1234"
			var address string
			serve(site, r, func(_ http.ResponseWriter, r *http.Request) { address = Address(r.Context()) })
			equal(t, address, "198.51.100.1")
			equal(t, site.OriginOf(r), origin)
		})
	}
}

func TestAConsentPageWidensOnlyWhereItsFormsMayLead(t *testing.T) {
	w := httptest.NewRecorder()
	AllowFormTo(w, "https")
	equal(t, w.Header().Get("Content-Security-Policy"),
		"default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self' https:; frame-ancestors 'none'")
}

func TestACookieIsAsStrictAsItsSiteAllows(t *testing.T) {
	for origin, want := range map[string]string{
		publicOrigin:       "__Host-meshdeck_theme=dark; Path=/; Max-Age=60; HttpOnly; Secure; SameSite=Lax",
		localOrigin:        "meshdeck_theme_8080=dark; Path=/; Max-Age=60; HttpOnly; SameSite=Lax",
		"http://localhost": "meshdeck_theme=dark; Path=/; Max-Age=60; HttpOnly; SameSite=Lax",
	} {
		t.Run(origin, func(t *testing.T) {
			site, r := newSite(t, origin), httptest.NewRequest(http.MethodGet, origin, nil)
			cookie := site.Cookie("theme", "dark", time.Minute)
			equal(t, cookie.String(), want)
			equal(t, site.ReadCookie(r, "theme"), "")
			r.AddCookie(cookie)
			equal(t, site.ReadCookie(r, "theme"), "dark")
		})
	}
}

func TestABrowserKeepsOneVisitorSecretUntilItIsForgotten(t *testing.T) {
	site, r := newSite(t, publicOrigin), httptest.NewRequest(http.MethodGet, publicOrigin, nil)
	one, another := site.Visitor(r), site.Visitor(r)
	equal(t, one == another, false)

	first := httptest.NewRecorder()
	site.MarkVisitor(first, r)
	cookie, err := http.ParseSetCookie(first.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	r.AddCookie(cookie)
	equal(t, site.Visitor(r), cookie.Value)

	second := httptest.NewRecorder()
	site.MarkVisitor(second, r)
	equal(t, second.Header().Get("Set-Cookie"), "")
	site.ForgetVisitor(second)
	equal(t, strings.HasPrefix(second.Header().Get("Set-Cookie"), cookie.Name+"=; Path=/; Max-Age=0"), true)
}

func TestAFormIsTextWithinTheLimit(t *testing.T) {
	const (
		encoded    = "application/x-www-form-urlencoded"
		multipart  = "multipart/form-data; boundary=B"
		tooLarge   = "The request is larger than the limit of 1 MiB. Send less at a time."
		unreadable = "The request could not be read. Send it again."
	)
	part := func(value string) io.Reader {
		return strings.NewReader("--B\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n" + value + "\r\n--B--\r\n")
	}
	longest := strings.Repeat("x", MaxBody-len("a="))
	for _, c := range []struct {
		name, path, contentType string
		body                    io.Reader
		want, refusal           string
	}{
		{"encoded", "/", encoded, strings.NewReader("a=caf%C3%A9"), "café", ""},
		{"multipart", "/", multipart, part("café"), "café", ""},
		{"at the limit", "/", encoded, strings.NewReader("a=" + longest), longest, ""},
		{"one byte more", "/", encoded, strings.NewReader("a=x" + longest), "", tooLarge},
		{"too large, in parts", "/", multipart, part(longest), "", tooLarge},
		{"a broken escape", "/", encoded, strings.NewReader("a=%zz"), "", unreadable},
		{"a lost connection", "/", encoded, iotest.ErrReader(io.ErrUnexpectedEOF), "", unreadable},
		{"a NUL", "/", encoded, strings.NewReader("a=%00"), "", ErrNotText.Message},
		{"Latin-1", "/", multipart, part("caf\xe9"), "", ErrNotText.Message},
		{"a NUL in the query", "/?q=%00", encoded, strings.NewReader("a=b"), "", ErrNotText.Message},
		{"Latin-1 in the path", "/caf%e9", encoded, strings.NewReader("a=b"), "", ErrNotText.Message},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := httptest.NewRequest(http.MethodPost, publicOrigin+c.path, c.body)
			r.Header.Set("Content-Type", c.contentType)
			var value, refusal string
			serve(newSite(t, publicOrigin), r, func(_ http.ResponseWriter, r *http.Request) {
				if err := ParseForm(r); err != nil {
					refusal = api.AsError(err).Message
					return
				}
				value = r.PostForm.Get("a")
			})
			equal(t, refusal, c.refusal)
			equal(t, value, c.want)
		})
	}
}

func TestContainReturnsAPanicAsAnError(t *testing.T) {
	equal(t, errors.Is(Contain(func() error { return io.EOF }), io.EOF), true)
	err := Contain(func() error { panic("out of range") })
	if err == nil || !strings.HasPrefix(err.Error(), "panic: out of range\ngoroutine") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyThisProcessForwardsAnAddressWithNoProxy(t *testing.T) {
	site := newSite(t, localOrigin)
	addressOf := func(peer string, header http.Header) (address string, ctx context.Context) {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, localOrigin, nil)
		r.RemoteAddr, r.Header = peer, header
		serve(site, r, func(_ http.ResponseWriter, r *http.Request) { address, ctx = Address(r.Context()), r.Context() })
		return address, ctx
	}
	visitor, ctx := addressOf("[2001:db8::7]:1", http.Header{})
	for name, c := range map[string]struct {
		header http.Header
		want   string
	}{
		"its own call":      {site.Forward(ctx, true), visitor},
		"a call to another": {site.Forward(ctx, false), "127.0.0.1"},
		"another process's": {newSite(t, localOrigin).Forward(ctx, true), "127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := addressOf("127.0.0.1:1", c.header)
			equal(t, got, c.want)
		})
	}
}
