package api

import (
	"cmp"
	"context"
	"fmt"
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

	// readsWhole has a request accept only JSON, by which a transport tells that it needs no stream.
	readsWhole bool
}

// Do makes the call. Every failure of the service or the network is an *Error.
func (call Call[In, Out]) Do(ctx context.Context, c Client, in In) (Out, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	if adapter := c.Adapter; adapter != nil {
		c.Adapter = nil
		// An adapter may return part of an answer with its error.
		answer, err := adapter.Answer(ctx, c, call.Untyped(), in)
		out, _ := answer.(Out)
		return out, err
	}
	c.readsWhole = true
	var handed handover[Out]
	body, err := call.Open(context.WithValue(ctx, handoverKey{}, &handed), c, in)
	if err != nil {
		var none Out
		return none, err
	}
	defer body.Close()
	if handed.given {
		return handed.answer, nil
	}
	answer := io.Reader(body)
	if call.reportsProgress(ctx) {
		answer = followProgress(ctx, body)
	}
	return call.readAnswer(answer, cmp.Or(c.MaxAnswer, maxAnswer))
}

var answerBuffers bytebufferpool.Pool

// readAnswer decodes a successful answer of at most limit bytes.
func (call Call[In, Out]) readAnswer(body io.Reader, limit int64) (Out, error) {
	var out Out
	buffer := answerBuffers.Get()
	defer answerBuffers.Put(buffer)
	size, err := buffer.ReadFrom(io.LimitReader(body, limit+1))
	if size > limit {
		return out, Errorf(http.StatusGatewayTimeout,
			"The %s service's answer is larger than the %d MiB that can be read.", call.Dialect.Service, limit>>20)
	}
	if err != nil {
		return out, call.Unanswered(err)
	}
	if err := unmarshalAnswer(call.Dialect, buffer.B, &out); err != nil {
		return out, call.Unanswered(err)
	}
	if err := call.checkShape(buffer.B, &out); err != nil {
		return out, call.Unanswered(err)
	}
	return out, nil
}

// unmarshalAnswer decodes an answer, from inside its envelope if the dialect has one.
func unmarshalAnswer[T any](dialect *Dialect, data []byte, into *T) error {
	if dialect.Enveloped {
		return unmarshal(data, &Envelope[*T]{Data: into})
	}
	return unmarshal(data, into)
}

// Open makes the call and returns its answer unread, for one that is too large to hold. The client's Timeout and Adapter do not apply.
func (call Call[In, Out]) Open(ctx context.Context, c Client, in In) (io.ReadCloser, error) {
	spec := call.Spec
	arguments := url.Values{}
	if !spec.HasBody() {
		if err := queryEncoder.Encode(in, arguments); err != nil {
			return nil, fmt.Errorf("encode the query of %s: %w", spec.Name, err)
		}
		spec.Path = fillWildcards(spec.Path, arguments)
		if len(arguments) > 0 {
			spec.Path += "?" + arguments.Encode()
		}
		return c.send(ctx, spec, fileIn(in))
	}
	if strings.Contains(spec.Path, "{") {
		// Only the wildcards' text is needed here. A field that no query could hold travels in the body.
		_ = queryEncoder.Encode(in, arguments)
		spec.Path = fillWildcards(spec.Path, arguments)
	}
	body, err := Marshal(in)
	if err != nil {
		return nil, fmt.Errorf("encode the arguments of %s: %w", spec.Name, err)
	}
	return c.send(ctx, spec, body)
}

// fillWildcards moves each argument that a {wildcard} names out of arguments and into the path.
func fillWildcards(path string, arguments url.Values) string {
	for name := range arguments {
		if wildcard := "{" + name + "}"; strings.Contains(path, wildcard) {
			path = strings.Replace(path, wildcard, url.PathEscape(arguments.Get(name)), 1)
			arguments.Del(name)
		}
	}
	return path
}

var queryEncoder = func() *schema.Encoder {
	encoder := schema.NewEncoder()
	encoder.SetAliasTag("json")
	return encoder
}()
