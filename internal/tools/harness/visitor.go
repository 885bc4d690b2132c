package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// Visitor is a browser with scripts off: it keeps cookies and follows redirects.
type Visitor struct {
	*http.Client
	Origin string
}

// Answer is the response at the end of a request's redirects.
type Answer struct {
	Status int
	URL    *url.URL
	Header http.Header
	Body   string
}

// NewVisitor returns a visitor with no cookies.
func NewVisitor(origin string) *Visitor {
	jar, _ := cookiejar.New(nil)
	return &Visitor{Origin: origin, Client: &http.Client{Jar: jar, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
}

// Request prepares a GET, or with a form a POST, of a path or a whole URL.
func (v *Visitor) Request(ctx context.Context, address string, form url.Values) (*http.Request, error) {
	if strings.HasPrefix(address, "/") {
		address = v.Origin + address
	}
	if form == nil {
		return http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return req, nil
}

// Send makes a request and reads all of its answer.
func (v *Visitor) Send(req *http.Request) (Answer, error) {
	res, err := v.Do(req)
	if err != nil {
		return Answer{}, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return Answer{}, fmt.Errorf("read the answer: %w", err)
	}
	return Answer{Status: res.StatusCode, URL: res.Request.URL, Header: res.Header, Body: string(body)}, nil
}

// Visit is Request and then Send.
func (v *Visitor) Visit(ctx context.Context, address string, form url.Values) (Answer, error) {
	req, err := v.Request(ctx, address, form)
	if err != nil {
		return Answer{}, err
	}
	return v.Send(req)
}

// UseLink chooses a password at a one-time link, and follows the whole sign-in through to the dashboard.
func (v *Visitor) UseLink(ctx context.Context, link, password string) error {
	answer, err := v.Visit(ctx, link, url.Values{"password": {password}})
	if err != nil {
		return err
	}
	if answer.URL.Path != "/me" {
		return fmt.Errorf("the sign-in ended at %s with status %d", answer.URL.Path, answer.Status)
	}
	return nil
}
