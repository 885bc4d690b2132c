package main

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
)

// BeforeReset runs before the variables are read. It trims them, and takes an empty one for one that is not set,
// as a template leaves it. An empty address would otherwise mean every interface, and an empty folder the present one.
func (*commandLine) BeforeReset() (err error) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch value = strings.TrimSpace(value); {
		case !strings.HasPrefix(name, "MESHDECK_"):
		case value == "":
			err = errors.Join(err, os.Unsetenv(name))
		default:
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// words reads a list whose items hold no space or comma, so that either may part them.
func words(typed []string) []string { return strings.Fields(strings.Join(typed, " ")) }

// networks reads --trusted-proxy, where a lone address is a network of one.
func networks(typed []string) (all []netip.Prefix, _ error) {
	for _, text := range words(typed) {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxy %q must be an address or a network, such as 127.0.0.1 or 10.0.0.0/8", text)
		}
		all = append(all, network)
	}
	return all, nil
}
