package outbound

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Why CheckURL refuses, besides ErrNotPublic.
var (
	ErrNotURL    = errors.New("it is not an http or https URL")
	ErrPlainHTTP = errors.New("plain http is only for networks that --outbound-allow names")
)

// CheckURL refuses a URL that can be seen to be out of reach, for when a user saves one.
// It resolves no name, since the answer would tell the user what the server's own network holds.
func (c *Client) CheckURL(typed string) (*url.URL, error) {
	parsed, err := url.Parse(typed)
	if err != nil {
		return nil, ErrNotURL
	}
	if (parsed.Scheme != "https" && parsed.Scheme != "http") || parsed.Hostname() == "" || !isPort(parsed.Port()) {
		return nil, ErrNotURL
	}
	// A name may lead into any network that the operator has opened.
	mayBePlain := len(c.allowed) > 0
	if address, ok := knownAddress(parsed.Hostname()); ok {
		if err := CheckAddress(address, c.allowed); err != nil {
			return nil, err
		}
		mayBePlain = isInAny(address, c.allowed)
	}
	if parsed.Scheme == "http" && !mayBePlain {
		return nil, ErrPlainHTTP
	}
	return parsed, nil
}

// isPort takes "" too, for the scheme's own.
func isPort(text string) bool {
	if text == "" {
		return true
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return false
	}
	return port > 0
}

// knownAddress returns the address of a host that needs no resolving.
func knownAddress(host string) (netip.Addr, bool) {
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), true
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return netip.Addr{}, false
	}
	return address.WithZone("").Unmap(), true
}
