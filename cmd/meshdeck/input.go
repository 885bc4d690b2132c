package main

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
)

// BeforeReset runs before the variables are read. It trims them, and takes an empty one for one that is not set,
// as a template leaves it. An empty address would otherwise mean every interface, and an empty folder the current one.
func (*commandLine) BeforeReset() error {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "MESHDECK_") {
			continue
		}
		if err := setOrUnset(name, strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("trim %s: %w", name, err)
		}
	}
	return nil
}

func setOrUnset(name, value string) error {
	if value == "" {
		return os.Unsetenv(name)
	}
	return os.Setenv(name, value)
}

// splitWords reads a list whose items hold no space or comma, so that either may separate them.
func splitWords(typed []string) []string { return strings.Fields(strings.Join(typed, " ")) }

// splitLowerCase is splitWords for names that match in any letter case.
func splitLowerCase(typed []string) []string {
	return strings.Fields(strings.ToLower(strings.Join(typed, " ")))
}

// parseNetworks reads the values of a flag.
func parseNetworks(flag string, typed []string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, text := range splitWords(typed) {
		network, err := parseNetwork(text)
		if err != nil {
			return nil, fmt.Errorf("%s %q must be an address or a network, such as 127.0.0.1 or 10.0.0.0/8", flag, text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// parseNetwork takes a lone address for a network of one.
func parseNetwork(text string) (netip.Prefix, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return netip.ParsePrefix(text)
	}
	address = address.Unmap()
	return address.Prefix(address.BitLen())
}
