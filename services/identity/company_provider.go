package identity

import (
	"context"
	"crypto/cipher"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	providerTimeout = 10 * time.Second
	maxSubject      = 255
)

var errCompanyFailed = api.Errorf(http.StatusBadRequest, "That sign-in could not be completed. Try again.")

// provider is a company's provider, as its client sees it. None of its tokens is kept.
type provider struct {
	Company
	site       guard.Site
	cookies    cipher.AEAD
	client     *http.Client
	discovered atomic.Pointer[discovery]
}

type discovery struct {
	*oidc.Provider
	oauth       oauth2.Config
	Issuer      string   `json:"issuer"`
	SendsIssuer bool     `json:"authorization_response_iss_parameter_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

func newProvider(company Company, site guard.Site, key secret.Key) (*provider, error) {
	cookies, err := key.Cipher("company sign-in")
	return &provider{Company: company, site: site, cookies: cookies, client: &http.Client{
		Timeout: providerTimeout,
		// A redirect would carry a code or a token to somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, errors.Join(err, company.Check())
}

func providerFailed(cause error) error {
	err := api.Errorf(http.StatusBadGateway, "Your company's sign-in did not answer as it should. Try again in a moment. If this goes on, the server's log says why.")
	err.Cause = cause
	return err
}

// discover reads the metadata on first use, so that a provider that is down keeps no server from starting.
func (p *provider) discover(ctx context.Context) (d *discovery, err error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	ctx, d = oidc.ClientContext(ctx, p.client), &discovery{}
	d.Provider, err = oidc.NewProvider(ctx, p.Issuer)
	// Providers differ on a final slash, and people copy either.
	if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok && strings.TrimSuffix(other.Discovered, "/") == strings.TrimSuffix(p.Issuer, "/") {
		d.Provider, err = oidc.NewProvider(ctx, other.Discovered)
	}
	if err == nil {
		err = d.Claims(d)
	}
	if err != nil {
		return nil, providerFailed(err)
	}
	d.oauth = oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: d.Endpoint(), RedirectURL: p.site.Origin + CompanyCallbackPath,
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, p.Scopes...),
	}
	// Left to guess the style, the library sends a refused code a second time.
	d.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	if p.ClientSecret != "" && (d.AuthMethods == nil || slices.Contains(d.AuthMethods, "client_secret_basic")) {
		d.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	p.discovered.Store(d)
	return d, nil
}

// exchange spends a code, and returns who signed in and what is said of them.
func (p *provider) exchange(ctx context.Context, d *discovery, code string, t trip) (subject string, person claims, err error) {
	ctx = oidc.ClientContext(ctx, p.client)
	token, err := d.oauth.Exchange(ctx, code, oauth2.VerifierOption(t.Verifier))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.ErrorCode == "invalid_grant" {
		return "", nil, errCompanyFailed
	} else if err != nil {
		return "", nil, providerFailed(err)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := d.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err == nil {
		err = id.Claims(&person)
	}
	if err != nil {
		return "", nil, providerFailed(err)
	}
	if id.Nonce != t.Nonce || id.Subject == "" || len(id.Subject) > maxSubject || !guard.IsText(id.Subject) {
		return "", nil, errCompanyFailed
	}
	if d.UserInfoEndpoint() == "" || (person.text("email") != "" && p.admits(person) == nil) {
		return id.Subject, person, nil
	}
	// Many providers keep the ID token small, and say the rest here.
	var more claims
	info, err := d.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err == nil {
		err = info.Claims(&more)
	}
	if err != nil {
		return "", nil, providerFailed(err)
	}
	if info.Subject != id.Subject {
		return "", nil, errCompanyFailed
	}
	if other := more.text("email"); other != "" && other != person.text("email") {
		// One answer's "verified" says nothing of the other's address.
		delete(person, "email_verified")
	} else if other == "" {
		delete(more, "email_verified")
	}
	maps.Copy(person, more)
	return id.Subject, person, nil
}
