package machine

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
)

// callTimeout leaves room for a slow network.
const callTimeout = 10 * time.Second

// HTTP follows no redirect, so that a token goes nowhere else.
var HTTP = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
		// Pings find a connection that died while a laptop slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: api.Heartbeat, PingTimeout: callTimeout},
	},
}

// WithHTTPClient has the OAuth library use HTTP.
func WithHTTPClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, HTTP)
}

// Client calls the server that the machine is signed in to.
func (d Dir) Client() (api.Client, error) {
	signIn, err := SignInFile.Read(d)
	if err != nil {
		return api.Client{}, err
	}
	if signIn.Token == nil {
		return api.Client{}, ErrSignedOut
	}
	return api.Client{
		URL:        signIn.Server,
		Credential: &credential{dir: d, server: signIn.Server, token: signIn.Token},
		Transport:  HTTP.Transport,
		Timeout:    callTimeout,
	}, nil
}
