package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/meshdeck/meshdeck/api"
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
	if err != nil {
		return nil, listenError{flag: flag, address: address, cause: err}
	}
	return listener, nil
}

// listenError says what to do about a port that cannot be opened.
type listenError struct {
	flag, address string
	cause         error
}

func (e listenError) Unwrap() error { return e.cause }

func (e listenError) Error() string {
	switch {
	case errors.Is(e.cause, syscall.EADDRINUSE):
		return fmt.Sprintf("%s is already in use: stop the program that is using it, or choose another port, such as %s 127.0.0.1:8081",
			e.address, e.flag)
	case errors.Is(e.cause, syscall.EACCES):
		return fmt.Sprintf("this user may not listen on %s. "+
			"Allow it with `sudo setcap cap_net_bind_service=+ep \"$(command -v meshdeck)\"`, "+
			"or under systemd with AmbientCapabilities=CAP_NET_BIND_SERVICE. Or forward that port to one above 1023, and give that to %s",
			e.address, e.flag)
	}
	return fmt.Sprintf("cannot listen on %q (%v): give %s a host and a port, such as 127.0.0.1:8080", e.address, e.cause, e.flag)
}

// newPort returns the server of one port.
func newPort(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: observe.ConnectionLog(log),
		// Under HTTP/2 an answer's write deadline only queues a reset, which a client that has stopped reading never takes.
		HTTP2: &http.HTTP2Config{WriteByteTimeout: 2 * api.Heartbeat},
	}
}

// loopbackAddress is where this machine reaches the listener.
func loopbackAddress(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}
