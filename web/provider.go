package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
)

// maxDocument bounds an authorization server's answers, which the libraries read whole.
const maxDocument = 1 << 20

// provider is an authorization server, as its client sees it.
type provider struct {
	oauthex.AuthServerMeta
	LogOut string `json:"end_session_endpoint"`
	http   *http.Client
	// openID is nil for a server that does not say who signed in.
	openID *oidc.Provider
}

func oauthClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport: bounded{transport}, Timeout: callTimeout,
		// A redirect would carry a code or a token to somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	res, err := b.next.RoundTrip(r)
	if err == nil {
		res.Body = http.MaxBytesReader(nil, res.Body, maxDocument)
	}
	return res, err
}

func unreachable(cause error) error {
	err := api.Errorf(http.StatusServiceUnavailable, "The sign-in service did not answer. Try again in a moment.")
	err.Cause = cause
	return err
}

// provider reads an issuer's metadata on first use, since it may start after the dashboard does.
func (s *Server) provider(ctx context.Context, issuer string) (*provider, error) {
	if known, ok := s.providers.Load(issuer); ok {
		return known.(*provider), nil
	}
	own := issuer == s.config.Site.Origin
	p := &provider{http: oauthClient(s.config.Outside)}
	if own {
		p.http = oauthClient(s.config.Identity)
	}
	var err error
	if p.openID, err = oidc.NewProvider(oidc.ClientContext(ctx, p.http), issuer); err == nil {
		err = p.openID.Claims(p)
	} else if !own {
		if plain, _ := auth.GetAuthServerMetadata(ctx, issuer, p.http); plain != nil {
			p.AuthServerMeta, err = *plain, nil
		}
	}
	for _, endpoint := range []string{p.AuthorizationEndpoint, p.TokenEndpoint, cmp.Or(p.RevocationEndpoint, issuer), cmp.Or(p.RegistrationEndpoint, issuer)} {
		if err == nil && !isSecure(endpoint) {
			err = fmt.Errorf("%s names the endpoint %q, which is not https", issuer, endpoint)
		}
	}
	if err != nil {
		return nil, unreachable(err)
	}
	s.providers.Store(issuer, p)
	return p, nil
}

func isSecure(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http" && guard.IsLoopback(u.Hostname()))
}

func (p *provider) as(client store.Client, redirect string) *oauth2.Config {
	// Left to guess the style, the library sends a refused code or token a second time.
	style := oauth2.AuthStyleInHeader
	if client.InBody {
		style = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{
		ClientID: client.ID, ClientSecret: client.Secret, RedirectURL: redirect,
		Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint, TokenURL: p.TokenEndpoint, AuthStyle: style},
	}
}

// exchange spends a code. Subject is who signed in, or "" if the server does not say.
func (p *provider) exchange(ctx context.Context, client store.Client, code string, a attempt) (subject string, _ store.Tokens, err error) {
	token, err := p.as(client, a.Redirect).Exchange(oidc.ClientContext(ctx, p.http), code, a.options(oauth2.VerifierOption(a.Verifier))...)
	if err != nil {
		return "", store.Tokens{}, refusedOr(err, errSignInFailed)
	}
	if p.openID == nil {
		return "", stored(token), nil
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := p.openID.Verifier(&oidc.Config{ClientID: client.ID}).Verify(ctx, raw)
	if err != nil || id.Nonce != a.Nonce {
		return "", store.Tokens{}, fmt.Errorf("%w: %w", errSignInFailed, errors.Join(err, errors.New("the ID token is not this attempt's")))
	}
	return id.Subject, stored(token), nil
}

// refresh fails with store.ErrSignedOut only when the provider says that the grant has ended.
func (p *provider) refresh(ctx context.Context, client store.Client, old store.Tokens) (store.Tokens, error) {
	if old.Refresh == "" {
		return old, store.ErrSignedOut
	}
	token, err := p.as(client, "").TokenSource(oidc.ClientContext(ctx, p.http), &oauth2.Token{RefreshToken: old.Refresh}).Token()
	if err != nil {
		return old, refusedOr(err, store.ErrSignedOut)
	}
	return stored(token), nil
}

func (p *provider) revoke(ctx context.Context, client store.Client, tokens store.Tokens) error {
	if p.RevocationEndpoint == "" {
		return nil
	}
	form := url.Values{"token": {cmp.Or(tokens.Refresh, tokens.Access)}}
	if client.InBody {
		form.Set("client_id", client.ID)
		form.Set("client_secret", client.Secret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.RevocationEndpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if !client.InBody {
		req.SetBasicAuth(url.QueryEscape(client.ID), url.QueryEscape(client.Secret))
	}
	res, err := p.http.Do(req)
	if err != nil {
		return unreachable(err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return unreachable(errors.New(res.Status))
	}
	return nil
}

// refusedOr tells a grant that the provider has refused from a provider that could not say.
func refusedOr(err, refused error) error {
	if refusedAs(err, "invalid_grant") {
		return refused
	}
	return unreachable(err)
}

func refusedAs(err error, code string) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && answer.ErrorCode == code
}

func stored(token *oauth2.Token) store.Tokens {
	return store.Tokens{Access: token.AccessToken, Refresh: token.RefreshToken, Expires: token.Expiry}
}
