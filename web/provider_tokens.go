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
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/store"
)

func (p *provider) oauthConfig(client store.Client, redirect string) *oauth2.Config {
	// Left to guess the style, the library sends a refused code or token a second time.
	style := oauth2.AuthStyleInHeader
	if client.InBody {
		style = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{
		ClientID:     client.ID,
		ClientSecret: client.Secret,
		RedirectURL:  redirect,
		Endpoint:     oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint, TokenURL: p.TokenEndpoint, AuthStyle: style},
	}
}

// authorizeURL is where a browser goes to sign in.
func (p *provider) authorizeURL(begun attempt) string {
	config := p.oauthConfig(store.Client{ID: begun.ClientID}, begun.Redirect)
	config.Scopes = begun.Scopes
	return config.AuthCodeURL(begun.State, begun.withResource(oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier))...)
}

// exchange spends a code. The string is who signed in, or "" if the server does not say.
func (p *provider) exchange(ctx context.Context, client store.Client, code string, begun attempt) (string, store.Tokens, error) {
	options := begun.withResource(oauth2.VerifierOption(begun.Verifier))
	token, err := p.oauthConfig(client, begun.Redirect).Exchange(oidc.ClientContext(ctx, p.http), code, options...)
	if isOAuthError(err, "invalid_grant") {
		return "", store.Tokens{}, errSignInFailed
	}
	if err != nil {
		return "", store.Tokens{}, providerUnreachable(err)
	}
	if p.openID == nil {
		return "", storedTokens(token), nil
	}

	rawIDToken, _ := token.Extra("id_token").(string)
	idToken, err := p.openID.Verifier(&oidc.Config{ClientID: client.ID}).Verify(ctx, rawIDToken)
	if err != nil {
		return "", store.Tokens{}, fmt.Errorf("%w: verify the ID token: %w", errSignInFailed, err)
	}
	if idToken.Nonce != begun.Nonce {
		return "", store.Tokens{}, fmt.Errorf("%w: the ID token is not this attempt's", errSignInFailed)
	}
	return idToken.Subject, storedTokens(token), nil
}

// refresh fails with store.ErrSignedOut only when the grant has ended, and not when the provider could not say.
func (p *provider) refresh(ctx context.Context, client store.Client, old store.Tokens) (store.Tokens, error) {
	if old.Refresh == "" {
		return store.Tokens{}, store.ErrSignedOut
	}
	source := p.oauthConfig(client, "").TokenSource(oidc.ClientContext(ctx, p.http), &oauth2.Token{RefreshToken: old.Refresh})
	token, err := source.Token()
	if isOAuthError(err, "invalid_grant") {
		return store.Tokens{}, store.ErrSignedOut
	}
	if err != nil {
		return store.Tokens{}, providerUnreachable(err)
	}
	return storedTokens(token), nil
}

// revoke ends a grant at a server that offers to (RFC 7009).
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
		return fmt.Errorf("prepare the revocation: %w", err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if !client.InBody {
		req.SetBasicAuth(url.QueryEscape(client.ID), url.QueryEscape(client.Secret))
	}
	res, err := p.http.Do(req)
	if err != nil {
		return providerUnreachable(err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return providerUnreachable(errors.New(res.Status))
	}
	return nil
}

// isOAuthError reports whether a token endpoint refused with this code.
func isOAuthError(err error, code string) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && answer.ErrorCode == code
}

func storedTokens(token *oauth2.Token) store.Tokens {
	return store.Tokens{Access: token.AccessToken, Refresh: token.RefreshToken, Expires: token.Expiry}
}
