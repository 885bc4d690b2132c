// Package outbound is the one client for requests to an address that a user gave.
//
// It checks each address as it is dialled, so a name that resolves differently the second time gains nothing.
// It follows no redirect, sends no cookie, and bounds time and size. It uses no proxy, which would hide the address.
package outbound

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

const (
	defaultTimeout = 5 * time.Second
	maxHeaders     = 32 << 10
)

// ErrTooLarge is the error for an answer that is longer than its caller takes.
var ErrTooLarge = errors.New("the answer is too large")

// Config is a client's settings. The zero value reaches the public internet alone.
type Config struct {
	// Allowed is the networks that the operator has opened, though they are not public.
	Allowed []netip.Prefix
	// Roots, if set, replaces the system's certificate authorities.
	Roots *x509.CertPool
	// Timeout covers a whole request, and is five seconds by default.
	Timeout time.Duration
	// Offline resolves no name and reaches only the allowed networks, so that no input of a test can lead anywhere else.
	Offline bool
}

// Client makes requests under the package's rules.
type Client struct {
	http    *http.Client
	allowed []netip.Prefix
}

// New returns a client.
func New(config Config) *Client {
	timeout := cmp.Or(config.Timeout, defaultTimeout)
	dialer := &net.Dialer{Timeout: timeout, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return fmt.Errorf("read the address to dial: %w", err)
		}
		return CheckAddress(target.Addr(), config.Allowed)
	}}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if config.Offline && !isKnownIn(address, config.Allowed) {
			return nil, ErrNotPublic
		}
		return dialer.DialContext(ctx, network, address)
	}
	return &Client{allowed: config.Allowed, http: &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dial,
			TLSClientConfig:        &tls.Config{RootCAs: config.Roots},
			TLSHandshakeTimeout:    timeout,
			MaxResponseHeaderBytes: maxHeaders,
			// Users choose the hosts, so idle connections would have no bound.
			DisableKeepAlives: true,
		},
	}}
}

// Response is a whole answer, whatever its status.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do sends a request and reads its answer, of up to maxBody bytes once it is decompressed.
// An error may describe the operator's network, so it is for the log and not for the user.
func (c *Client) Do(req *http.Request, maxBody int) (Response, error) {
	res, err := c.http.Do(req)
	if err != nil {
		return Response{}, fmt.Errorf("send a request: %w", err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, int64(maxBody)+1))
	if err != nil {
		return Response{}, fmt.Errorf("read an answer: %w", err)
	}
	if len(body) > maxBody {
		return Response{}, ErrTooLarge
	}
	return Response{Status: res.StatusCode, Header: res.Header, Body: body}, nil
}

// Deliver is Do for a request whose answer's body does not matter, and is not read. Its error may also quote the URL.
func (c *Client) Deliver(req *http.Request) (Response, error) {
	res, err := c.http.Do(req)
	if err != nil {
		return Response{}, fmt.Errorf("send a request: %w", err)
	}
	defer res.Body.Close()
	return Response{Status: res.StatusCode, Header: res.Header}, nil
}

// isKnownIn reports whether a host and port is an address of some networks as it stands, with no name to resolve.
func isKnownIn(hostAndPort string, networks []netip.Prefix) bool {
	target, err := netip.ParseAddrPort(hostAndPort)
	if err != nil {
		return false
	}
	return isInAny(target.Addr(), networks)
}
