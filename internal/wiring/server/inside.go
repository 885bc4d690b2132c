package server

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/internal/wiring/observe"
)

// inside takes a request from this process to its own handler, guards and all, since the public URL may not resolve from here.
// A call whose answer is read whole needs no socket. Streams and files go through the internal port.
type inside struct {
	handler http.Handler
	port    *http.Transport
}

func newInside(port net.Listener) *inside {
	address := loopbackAddress(port)
	return &inside{port: &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
		IdleConnTimeout: time.Minute, DisableCompression: true,
	}}
}

// RoundTrip drops TLS, which the internal port does not speak. A page's calls carry its request id.
func (in *inside) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme = "http"
	if id := observe.RequestID(r.Context()); id != "" {
		r.Header.Set(observe.IDHeader, id)
	}
	if r.Header.Get("Accept") != api.JSONType {
		return in.port.RoundTrip(r)
	}
	return in.answer(r)
}

func (in *inside) answer(sent *http.Request) (*http.Response, error) {
	// Of its caller's context, the handler gets only the end, the checks of tokens and the place for its answer.
	ctx := api.WithHandoverOf(auth.WithChecksOf(context.Background(), sent.Context()), sent.Context())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(sent.Context(), cancel)()
	received := sent.WithContext(ctx)
	received.Host, received.RemoteAddr = cmp.Or(sent.Host, sent.URL.Host), "127.0.0.1:0"
	if received.Body == nil {
		received.Body = http.NoBody
	}
	defer received.Body.Close()

	var answer *render.Held
	err := guard.Contain(func() error {
		answer = render.Hold(in.handler, received)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Work that was cut short may have been done, whatever it answered.
	if err := sent.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: answer.Status(), Header: answer.Header(), Request: sent,
		ContentLength: int64(answer.Body.Len()), Body: io.NopCloser(&answer.Body),
	}, nil
}
