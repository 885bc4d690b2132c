package outbound_test

import (
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// Nothing is dialled here.
func TestOnlyPublicAndAllowedAddressesPass(t *testing.T) {
	allowed := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fd00:1::/32")}
	for want, addresses := range map[bool][]string{
		true: {
			"93.184.215.14", "172.32.0.1", "100.128.0.1", "2606:2800::1", "::ffff:93.184.215.14", "64:ff9b::93.184.215.14",
			"10.1.2.3", "::ffff:10.1.2.3", "fd00:1::5",
		},
		false: {
			"127.0.0.1", "127.9.9.9", "0.0.0.0", "0.1.2.3", "10.2.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1",
			"192.0.0.8", "198.18.0.1", "203.0.113.1", "224.0.0.1", "240.0.0.1", "255.255.255.255",
			"::", "::1", "fe80::1", "fe80::1%eth0", "fd00:2::1", "fec0::1", "ff02::1", "2001:db8::1%eth0",
			"::ffff:127.0.0.1", "::127.0.0.1", "64:ff9b::10.2.0.1", "64:ff9b:1::1", "2002:a00:1::", "2001::1",
		},
	} {
		for _, address := range addresses {
			t.Run(address, func(t *testing.T) {
				Equal(t, outbound.CheckAddress(netip.MustParseAddr(address), allowed) == nil, want)
			})
		}
	}
}

func TestARequestIsCheckedWhenItIsDialledAndIsBounded(t *testing.T) {
	const maxBody = 100
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/compressed":
			w.Header().Set("Content-Encoding", "gzip")
			body := gzip.NewWriter(w)
			_, _ = body.Write(make([]byte, maxBody+1))
			_ = body.Close()
		case "/slow":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			_, _ = w.Write(make([]byte, maxBody))
		}
	}))
	defer server.Close()
	get := func(config outbound.Config, path string) (outbound.Response, error) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path, nil)
		Check(t, err)
		return outbound.New(config).Do(req, maxBody)
	}

	_, err := get(outbound.Config{}, "/")
	Equal(t, errors.Is(err, outbound.ErrNotPublic), true)
	Equal(t, requests.Load(), 0)

	open := outbound.Config{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	whole, err := get(open, "/")
	Check(t, err)
	Equal(t, len(whole.Body), maxBody)

	moved, err := get(open, "/moved")
	Check(t, err)
	Equal(t, moved.Status, http.StatusFound)
	Equal(t, requests.Load(), 2)

	_, err = get(open, "/compressed")
	Equal(t, errors.Is(err, outbound.ErrTooLarge), true)

	open.Timeout = 50 * time.Millisecond
	_, err = get(open, "/slow")
	Equal(t, errors.Is(err, context.DeadlineExceeded), true)
}
