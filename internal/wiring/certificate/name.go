package certificate

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/caddyserver/certmagic"
	"golang.org/x/net/idna"
)

// LetsEncrypt is the directory of the usual authority.
const LetsEncrypt = certmagic.LetsEncryptProductionCA

var asciiName = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// endsInNumber is true of the short forms that browsers take for an IPv4 address, such as 127.1.
func endsInNumber(name string) bool {
	return strings.HasSuffix(strings.TrimRight(name, "0123456789"), ".")
}

// ParseName reads --domain as people type or paste it, and returns the name as DNS and certificates spell it.
func ParseName(typed string) (string, error) {
	name, err := parseName(strings.ToLower(strings.TrimSpace(typed)))
	if err != nil {
		return "", fmt.Errorf("--domain %q %w", typed, err)
	}
	return name, nil
}

var (
	errNotAName = errors.New("must be one host name with no path, such as meshdeck.example.com")
	errAddress  = errors.New("is an IP address: give a name that points to it, such as meshdeck.example.com")
)

func parseName(text string) (string, error) {
	text = strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://"), "/")
	if isAddress(text) {
		return "", errAddress
	}
	parsed, err := url.Parse("//" + text)
	if err != nil || parsed.Host != text {
		return "", errNotAName
	}
	if strings.Contains(text, "*") {
		return "", errors.New("is a wildcard: give the one name at which people reach the server, such as meshdeck.example.com")
	}
	name, err := asciiName.ToASCII(strings.TrimSuffix(parsed.Hostname(), "."))
	switch {
	case isAddress(parsed.Hostname()):
		return "", errAddress
	case err != nil:
		return "", errNotAName
	case endsInNumber(name):
		return "", errAddress
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		return "", errors.New("is this machine, which needs no certificate: leave --domain out")
	case !strings.Contains(name, "."):
		return "", errors.New("must be a whole name, such as meshdeck.example.com")
	case parsed.Port() != "" && parsed.Port() != "443":
		return "", fmt.Errorf("has a port: pass --domain %s --public-url https://%[1]s:%s --https-listen :%[2]s", name, parsed.Port())
	}
	return name, nil
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

// IsPrivateName reports whether no public authority certifies a name, as for one that ends in .local or .internal.
func IsPrivateName(name string) bool { return !certmagic.SubjectQualifiesForPublicCert(name) }
