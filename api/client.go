package api

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/schema"
	"github.com/valyala/bytebufferpool"
)

// maxAnswer bounds what a misbehaving service can make a client hold.
const maxAnswer = 128 << 20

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
	if err != nil {
		return out, call.Unanswered(err)
	}
	if err := unmarshal(data.B, target); err != nil {
		return out, call.Unanswered(err)
	}
	if err := call.checkShape(data.B, &out); err != nil {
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
