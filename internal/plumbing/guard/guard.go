// Package guard holds the checks that every request passes, whichever part answers it.
//
// Wrap checks Host, refuses cross-site writes, bounds the body and sets the
// security headers. Site builds the cookies. Address names the caller.
package guard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// MaxBody is the largest request body.
const MaxBody = 1 << 20

const bodyTimeout = 30 * time.Second

// No script is inline or evaluated, so text that slipped into a page still could not run.
const contentSecurityPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// AllowFormTo lets this page's forms be redirected to addresses with another scheme and host, as a consent page's must be.
func AllowFormTo(w http.ResponseWriter, scheme string) {
	w.Header().Set("Content-Security-Policy", strings.Replace(contentSecurityPolicy, "form-action 'self'", "form-action 'self' "+scheme+":", 1))
}

// Site is where people reach this installation.
type Site struct {
	// Origin is the public URL, with no trailing slash.
	Origin string
	// Host is the host and port in Origin.
	Host    string
	secure  bool
	proxies []netip.Prefix
}

// NewSite checks the public URL. Only proxies may set forwarding headers.
func NewSite(publicURL string, proxies []netip.Prefix) (Site, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimRight(strings.TrimSpace(publicURL), "/")))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || u.String() != u.Scheme+"://"+u.Host {
		return Site{}, fmt.Errorf("--public-url %q must be a scheme and a host with no path, such as https://meshdeck.example.com", publicURL)
	}
	secure := u.Scheme == "https"
	if !secure && !IsLoopback(u.Hostname()) {
		return Site{}, errors.New("--public-url must start with https:// unless it is on this machine, or passwords would cross the network in the clear")
	}
	// Browsers leave the default port out of Host.
	if secure {
		u.Host = strings.TrimSuffix(u.Host, ":443")
	} else {
		u.Host = strings.TrimSuffix(u.Host, ":80")
	}
	return Site{Origin: u.String(), Host: u.Host, secure: secure, proxies: proxies}, nil
}

// IsLoopback reports whether a host name, without its port, can only mean this machine.
func IsLoopback(hostname string) bool {
	addr, err := netip.ParseAddr(hostname)
	return strings.EqualFold(hostname, "localhost") || (err == nil && addr.IsLoopback())
}

// Answers reports whether host, with its port, names this site: as its public URL does, or as this machine.
func (s Site) Answers(host string) bool {
	return strings.EqualFold(host, s.Host) || IsLoopback((&url.URL{Host: host}).Hostname())
}

// OriginOf is the origin at which a request reached the site.
func (s Site) OriginOf(r *http.Request) string {
	if strings.EqualFold(r.Host, s.Host) {
		return s.Origin
	}
	return "http://" + r.Host
}

// Cookie returns a cookie that scripts cannot read and other sites cannot send in a write.
func (s Site) Cookie(name, value string, life time.Duration) *http.Cookie {
	name = "meshdeck_" + name
	if s.secure {
		name = "__Host-" + name
	} else if _, port, err := net.SplitHostPort(s.Host); err == nil {
		// Cookies ignore ports, and a demo may run beside a real server.
		name += "_" + port
	}
	return &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: s.secure, SameSite: http.SameSiteLaxMode,
	}
}

// ReadCookie returns the value of a cookie that Cookie made, or "".
func (s Site) ReadCookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(s.Cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// Wrap puts every guard in front of next.
func (s Site) Wrap(next http.Handler) http.Handler {
	// Stops another site's page from acting with this site's cookies.
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		// One-time links are in the path, and must not leak through Referer.
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if s.secure {
			header.Set("Strict-Transport-Security", "max-age=31536000")
		}
		if !strings.EqualFold(r.Host, s.Host) {
			// Stops DNS rebinding, where a stranger's name resolves to this machine.
			if !s.Answers(r.Host) {
				http.Error(w, "This server answers at "+s.Origin+". To serve another name, set --public-url.", http.StatusMisdirectedRequest)
				return
			}
			// A browser on "localhost" would keep its cookies under the wrong name.
			if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
				http.Redirect(w, r, s.Origin+LocalPath(r.URL.RequestURI(), "/"), http.StatusFound)
				return
			}
		}
		if r.ContentLength != 0 {
			// Stops a trickled body from holding a connection. The server lifts the deadline once the body is read.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
			r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), addressKey{}, s.address(r))))
	})
}

type addressKey struct{}

// Address is the caller's network address, for limits.
func Address(ctx context.Context) string {
	address, _ := ctx.Value(addressKey{}).(string)
	return address
}

// address believes X-Forwarded-For only as far back as it was written by trusted proxies.
func (s Site) address(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		previous, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(s.proxies, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			break
		}
		addr = previous.Unmap()
	}
	if addr.Is6() {
		// One subscriber holds a whole /64.
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}
