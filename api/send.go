package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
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
		return nil, fmt.Errorf("prepare the request for %s: %w", spec.Name, err)
	}
	maps.Copy(req.Header, c.Header)
	if spec.TakesFile() {
		req.Header.Set("Content-Type", "application/octet-stream")
	} else if body != nil {
		req.Header.Set("Content-Type", JSONType)
	}
	if spec.reportsProgress(ctx) {
		req.Header.Set("Accept", ProgressType)
	} else if c.readsWhole {
		req.Header.Set("Accept", JSONType)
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
