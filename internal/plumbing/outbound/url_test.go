package outbound_test

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// Nothing is resolved or dialled here.
func TestAURLIsCheckedAsItStands(t *testing.T) {
	closed := outbound.New(outbound.Config{Offline: true})
	opened := outbound.New(outbound.Config{Offline: true, Allowed: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}})
	for typed, want := range map[string]struct{ closed, opened error }{
		"https://hooks.test/a?b=c":       {nil, nil},
		"HTTPS://me:secret@hooks.test":   {nil, nil},
		"http://hooks.test":              {outbound.ErrPlainHTTP, nil},
		"http://10.1.2.3:8080":           {outbound.ErrNotPublic, nil},
		"http://[::ffff:10.1.2.3]":       {outbound.ErrNotPublic, nil},
		"http://93.184.215.14":           {outbound.ErrPlainHTTP, outbound.ErrPlainHTTP},
		"https://10.2.0.1":               {outbound.ErrNotPublic, outbound.ErrNotPublic},
		"https://[fe80::1%25eth0]":       {outbound.ErrNotPublic, outbound.ErrNotPublic},
		"https://LocalHost.":             {outbound.ErrNotPublic, outbound.ErrNotPublic},
		"https://hooks.test:70000":       {outbound.ErrNotURL, outbound.ErrNotURL},
		"https://":                       {outbound.ErrNotURL, outbound.ErrNotURL},
		"ftp://hooks.test":               {outbound.ErrNotURL, outbound.ErrNotURL},
		"https://hooks.test/\r\nHost: x": {outbound.ErrNotURL, outbound.ErrNotURL},
	} {
		t.Run(typed, func(t *testing.T) {
			_, err := closed.CheckURL(typed)
			Equal(t, errors.Is(err, want.closed), true)
			_, err = opened.CheckURL(typed)
			Equal(t, errors.Is(err, want.opened), true)
		})
	}
}
