package outbound

import (
	"errors"
	"net/netip"
	"slices"
)

// ErrNotPublic refuses an address that only this server can reach, where a stranger's request must not go.
var ErrNotPublic = errors.New("the address is not public, and --outbound-allow does not name it")

var (
	// publicIPv6 is all that has been given out for the internet.
	publicIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 is how a network with only IPv6 reaches the IPv4 address in the last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")

	// reserved is what netip counts as global and not private, though it is not on the internet.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // This network.
		netip.MustParsePrefix("100.64.0.0/10"),    // Carriers' NAT, and many VPNs.
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's service for its own machines.
		netip.MustParsePrefix("192.0.0.0/24"),     // Protocols' own addresses.
		netip.MustParsePrefix("192.0.2.0/24"),     // Examples.
		netip.MustParsePrefix("198.18.0.0/15"),    // Benchmarks.
		netip.MustParsePrefix("198.51.100.0/24"),  // Examples.
		netip.MustParsePrefix("203.0.113.0/24"),   // Examples.
		netip.MustParsePrefix("240.0.0.0/4"),      // Never given out.
		netip.MustParsePrefix("2001::/23"),        // Protocols' own addresses, with Teredo's tunnels to IPv4.
		netip.MustParsePrefix("2001:db8::/32"),    // Examples.
		netip.MustParsePrefix("2002::/16"),        // 6to4's tunnels to IPv4.
		netip.MustParsePrefix("3fff::/20"),        // Examples.
	}
)

// CheckAddress refuses an address that is neither public nor in an allowed network.
func CheckAddress(address netip.Addr, allowed []netip.Prefix) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if isPublic(address) || isInAny(address, allowed) {
		return nil
	}
	return ErrNotPublic
}

func isPublic(address netip.Addr) bool {
	if address.Is6() && !publicIPv6.Contains(address) {
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !isInAny(address, reserved)
}

func isInAny(address netip.Addr, networks []netip.Prefix) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}
