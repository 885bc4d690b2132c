package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/schema"
)

const (
	// maxAnswer bounds what a misbehaving service can make a client hold.
	maxAnswer = 128 << 20
	maxError  = 4 << 20
)

// Credential supplies the bearer for each call.
type Credential interface {
	// Bearer returns a token. Refused is the one that a service just turned down, or "".
	Bearer(ctx context.Context, refused string) (string, error)
}

// Token is a credential that never changes, such as a key or a personal token.
type Token string

// Bearer returns the token.
func (t Token) Bearer(context.Context, string) (string, error) { return string(t), nil }

// Client calls a service as one credential.
type Client struct {
	// URL is the service's origin.
	URL        string
	Credential Credential
	// Header is added to every request.
	Header http.Header
	// Transport defaults to http.DefaultTransport. No redirect is followed, so a token goes nowhere else.
	Transport http.RoundTripper
	// Timeout bounds each call but a stream. Zero leaves that to the context.
	Timeout time.Duration
}

// Do makes the call. Every failure of the service or the network is an *Error.
func (call Call[In, Out]) Do(ctx context.Context, c Client, in In) (out Out, err error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	answer, err := call.Open(ctx, c, in)
	if err != nil {
		return out, err
	}
	defer answer.Close()
	var target any = &out
	if call.Dialect.Enveloped {
		target = &Envelope[*Out]{&out}
	}
	data, err := io.ReadAll(io.LimitReader(answer, maxAnswer))
	if err == nil {
		err = json.Unmarshal(data, target)
	}
	if err != nil {
		return out, call.unanswered(err)
	}
	return out, nil
}

// Open makes the call and returns its answer unread, for one that is too large to hold. The client's Timeout does not apply.
func (call Call[In, Out]) Open(ctx context.Context, c Client, in In) (io.ReadCloser, error) {
	spec := call.Spec
	query := url.Values{}
	if !spec.HasBody() || strings.Contains(spec.Path, "{") {
		if err := queries.Encode(in, query); err != nil && !spec.HasBody() {
			return nil, err
		}
		for name := range query {
			if wildcard := "{" + name + "}"; strings.Contains(spec.Path, wildcard) {
				spec.Path = strings.Replace(spec.Path, wildcard, url.PathEscape(query.Get(name)), 1)
				query.Del(name)
			}
		}
	}
	if !spec.HasBody() {
		spec.Path = strings.TrimSuffix(spec.Path+"?"+query.Encode(), "?")
		return c.send(ctx, spec, nil)
	}
	body, err := Marshal(in)
	if err != nil {
		return nil, err
	}
	return c.send(ctx, spec, body)
}

var queries = func() *schema.Encoder {
	encoder := schema.NewEncoder()
	encoder.SetAliasTag("json")
	return encoder
}()

// send returns the body of a successful answer. A 401 changed nothing, so it is retried once with a renewed token.
func (c Client) send(ctx context.Context, spec Spec, body []byte) (io.ReadCloser, error) {
	token, err := c.Credential.Bearer(ctx, "")
	if err != nil {
		return nil, err
	}
	answer, refusal := c.sendAs(ctx, spec, body, token)
	if !HasStatus(refusal, http.StatusUnauthorized) {
		return answer, refusal
	}
	renewed, err := c.Credential.Bearer(ctx, token)
	if err != nil {
		return nil, err
	}
	if renewed == token {
		return nil, refusal
	}
	return c.sendAs(ctx, spec, body, renewed)
}

func (c Client) sendAs(ctx context.Context, spec Spec, body []byte, token string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, spec.Method, c.URL+spec.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, c.Header)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	transport := c.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	res, err := transport.RoundTrip(req)
	if err != nil {
		return nil, spec.unanswered(err)
	}
	if res.StatusCode/100 == 2 {
		return res.Body, nil
	}
	defer res.Body.Close()
	refusal := &Error{Status: res.StatusCode}
	if seconds, err := strconv.Atoi(res.Header.Get("Retry-After")); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	data, err := io.ReadAll(io.LimitReader(res.Body, maxError))
	if err != nil || spec.Dialect.DecodeError(data, refusal) != nil || refusal.Code == "" {
		return nil, spec.unanswered(errors.New(res.Status))
	}
	return nil, refusal
}

// unanswered tells a call that never left (503) from one whose outcome is unknown (504).
func (s Spec) unanswered(cause error) *Error {
	err := Errorf(http.StatusGatewayTimeout, "The %s service did not answer.", s.Dialect.Service)
	if failure, ok := errors.AsType[*net.OpError](cause); ok && failure.Op == "dial" {
		err = Errorf(http.StatusServiceUnavailable, "The %s service cannot be reached.", s.Dialect.Service)
	}
	err.Cause = cause
	return err
}
