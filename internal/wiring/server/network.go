package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/meshdeck/meshdeck/internal/wiring/observe"
)

// Listen opens the server's port, and fails with one line that says what to do.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	return ListenFor(ctx, "--listen", address)
}

// ListenFor is Listen for the address that another flag gave.
func ListenFor(ctx context.Context, flag, address string) (net.Listener, error) {
	// To the system, no address means every interface.
	address = strings.TrimSpace(address)
	if address == "" {
		return nil, fmt.Errorf("give %s a host and a port, such as 127.0.0.1:8080", flag)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use: stop the program that is using it, or choose another port, such as %s 127.0.0.1:8081",
			address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q (%w): give %s a host and a port, such as 127.0.0.1:8080", address, err, flag)
	}
	return listener, nil
}

// loopbackAddress is where this machine reaches the listener.
func loopbackAddress(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

// dialOnly sends every request to the listener, since the public URL may not resolve from inside.
func dialOnly(listener net.Listener) *http.Transport {
	address := loopbackAddress(listener)
	return &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
		MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true,
	}
}

// plainHTTP drops TLS, which a proxy in front of the listener ends. A page's calls carry its request id.
type plainHTTP struct{ next http.RoundTripper }

func (p plainHTTP) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme = "http"
	if id := observe.RequestID(r.Context()); id != "" {
		r.Header.Set(observe.IDHeader, id)
	}
	return p.next.RoundTrip(r)
}
