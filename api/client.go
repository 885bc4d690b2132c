package api

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/schema"
	"github.com/valyala/bytebufferpool"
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
	// MaxAnswer bounds, in bytes, an answer that is read whole. Zero is 128 MiB.
	MaxAnswer int64
	// Adapter, if set, answers in the service's place.
	Adapter Adapter
}

// Adapter makes a service look as if it had calls that it lacks. The client that it is given goes straight to the service.
type Adapter interface {
	// Answer returns the call's Out, or nil for an empty one.
	Answer(ctx context.Context, c Client, call Untyped, in any) (out any, err error)
	// Follow stands in for Stream.Follow.
	Follow(ctx context.Context, c Client, stream Stream, each func(Event)) error
}

// Untyped is a call apart from its types.
type Untyped struct {
	Spec
	// Do takes the call's In, and returns its Out.
	Do func(ctx context.Context, c Client, in any) (any, error)
}

// Untyped returns the call as an Adapter sees it.
func (call Call[In, Out]) Untyped() Untyped {
	return Untyped{call.Spec, func(ctx context.Context, c Client, in any) (any, error) { return call.Do(ctx, c, in.(In)) }}
}

// Do makes the call. Every failure of the service or the network is an *Error.
func (call Call[In, Out]) Do(ctx context.Context, c Client, in In) (out Out, err error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	if adapter := c.Adapter; adapter != nil {
		c.Adapter = nil
		answer, err := adapter.Answer(ctx, c, call.Untyped(), in)
		out, _ = answer.(Out)
		return out, err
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
	limit := cmp.Or(c.MaxAnswer, maxAnswer)
	data := answers.Get()
	defer answers.Put(data)
	size, err := data.ReadFrom(io.LimitReader(answer, limit+1))
	if size > limit {
		return out, Errorf(http.StatusGatewayTimeout, "The %s service's answer is larger than the %d MiB that can be read.", call.Dialect.Service, limit>>20)
	}
	if err == nil {
		err = unmarshal(data.B, target)
	}
	if err != nil {
		return out, call.Unanswered(err)
	}
	return out, nil
}

var answers bytebufferpool.Pool

// Open makes the call and returns its answer unread, for one that is too large to hold. The client's Timeout and Adapter do not apply.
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
	req, err := http.NewRequestWithContext(ctx, spec.Method, strings.TrimRight(c.URL, "/")+spec.Path, bytes.NewReader(body))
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
		return nil, spec.Unanswered(err)
	}
	if res.StatusCode/100 == 2 {
		return res.Body, nil
	}
	defer res.Body.Close()
	return nil, spec.refusal(res)
}
