package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/store"
)

// provider is the OpenID provider, as its client sees it.
type provider struct {
	config     Config
	client     *http.Client
	discovered atomic.Pointer[endpoints]
}

type endpoints struct {
	oauth2.Config
	verifier       *oidc.IDTokenVerifier
	revoke, logOut string
}

func newProvider(config Config) *provider {
	return &provider{config: config, client: &http.Client{
		Transport: config.Transport, Timeout: callTimeout,
		// A redirect would carry a code or a token to somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func unreachable(cause error) error {
	err := api.Errorf(http.StatusServiceUnavailable, "The sign-in service did not answer. Try again in a moment.")
	err.Cause = cause
	return err
}

// discover reads the provider's metadata on first use, since it may start after the dashboard does.
func (p *provider) discover(ctx context.Context) (*endpoints, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.config.Issuer)
	var more struct {
		Revoke string `json:"revocation_endpoint"`
		LogOut string `json:"end_session_endpoint"`
	}
	if err == nil {
		err = found.Claims(&more)
	}
	if err != nil {
		return nil, unreachable(err)
	}
	e := &endpoints{revoke: more.Revoke, logOut: more.LogOut, verifier: found.Verifier(&oidc.Config{ClientID: p.config.ClientID}), Config: oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: found.Endpoint(),
		RedirectURL: p.config.Site.Origin + CallbackPath, Scopes: []string{oidc.ScopeOpenID, oidc.ScopeOfflineAccess},
	}}
	// Left to guess the style, the library sends a refused code or token a second time.
	e.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	p.discovered.Store(e)
	return e, nil
}

// exchange spends a code, and returns who signed in.
func (p *provider) exchange(ctx context.Context, code string, a attempt) (account string, _ store.Tokens, err error) {
	e, err := p.discover(ctx)
	if err != nil {
		return "", store.Tokens{}, err
	}
	token, err := e.Exchange(oidc.ClientContext(ctx, p.client), code, oauth2.VerifierOption(a.verifier))
	if err != nil {
		return "", store.Tokens{}, refusedOr(err, errSignInFailed)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := e.verifier.Verify(ctx, raw)
	if err != nil || id.Nonce != a.nonce {
		return "", store.Tokens{}, fmt.Errorf("%w: %w", errSignInFailed, errors.Join(err, errors.New("the ID token is not this attempt's")))
	}
	return id.Subject, stored(token), nil
}

// refresh fails with store.ErrSignedOut only when the provider says that the grant has ended.
func (p *provider) refresh(ctx context.Context, old store.Tokens) (store.Tokens, error) {
	e, err := p.discover(ctx)
	if err != nil {
		return old, err
	}
	token, err := e.TokenSource(oidc.ClientContext(ctx, p.client), &oauth2.Token{RefreshToken: old.Refresh}).Token()
	if err != nil {
		return old, refusedOr(err, store.ErrSignedOut)
	}
	return stored(token), nil
}

func (p *provider) revoke(ctx context.Context, tokens store.Tokens) error {
	e, err := p.discover(ctx)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.revoke, strings.NewReader(url.Values{"token": {tokens.Refresh}}.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth(url.QueryEscape(e.ClientID), url.QueryEscape(e.ClientSecret))
	res, err := p.client.Do(req)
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
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.ErrorCode == "invalid_grant" {
		return refused
	}
	return unreachable(err)
}

func stored(token *oauth2.Token) store.Tokens {
	return store.Tokens{Access: token.AccessToken, Refresh: token.RefreshToken, Expires: token.Expiry}
}
