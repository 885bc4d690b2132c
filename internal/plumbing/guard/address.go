package guard

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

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
		if !s.isTrustedProxy(addr) {
			break
		}
		previous, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil {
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

func (s Site) isTrustedProxy(addr netip.Addr) bool {
	return slices.ContainsFunc(s.proxies, func(network netip.Prefix) bool { return network.Contains(addr) })
}
