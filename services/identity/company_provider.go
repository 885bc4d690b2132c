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

// discovery is the provider's metadata, and the client's settings that follow from it.
type discovery struct {
	*oidc.Provider
	oauth       oauth2.Config
	Issuer      string   `json:"issuer"`
	SendsIssuer bool     `json:"authorization_response_iss_parameter_supported"`
	AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

func newProvider(company Company, site guard.Site, key secret.Key) (*provider, error) {
	if err := company.Check(); err != nil {
		return nil, err
	}
	cookies, err := key.Cipher("company sign-in")
	if err != nil {
		return nil, err
	}
	client := &http.Client{
		Timeout: providerTimeout,
		// A redirect would carry a code or a token to somewhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &provider{Company: company, site: site, cookies: cookies, client: client}, nil
}

func providerFailed(cause error) error {
	err := api.Errorf(http.StatusBadGateway,
		"Your company's sign-in did not answer as it should. Try again in a moment. If this goes on, the server's log says why.")
	err.Cause = cause
	return err
}

// discover reads the metadata on first use, so that a provider that is down keeps no server from starting.
func (p *provider) discover(ctx context.Context) (*discovery, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	fetched, err := fetchMetadata(oidc.ClientContext(ctx, p.client), p.Issuer)
	if err != nil {
		return nil, providerFailed(err)
	}
	metadata := &discovery{Provider: fetched}
	if err := fetched.Claims(metadata); err != nil {
		return nil, providerFailed(err)
	}
	metadata.oauth = oauth2.Config{
		ClientID:     p.ClientID,
		ClientSecret: p.ClientSecret,
		Endpoint:     fetched.Endpoint(),
		RedirectURL:  p.site.Origin + CompanyCallbackPath,
		Scopes:       append([]string{oidc.ScopeOpenID, "email", "profile"}, p.Scopes...),
	}
	// Left to guess the style, the library sends a refused code a second time.
	metadata.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	if p.ClientSecret != "" && (metadata.AuthMethods == nil || slices.Contains(metadata.AuthMethods, "client_secret_basic")) {
		metadata.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	p.discovered.Store(metadata)
	return metadata, nil
}

func fetchMetadata(ctx context.Context, issuer string) (*oidc.Provider, error) {
	fetched, err := oidc.NewProvider(ctx, issuer)
	// Providers differ on a final slash, and people copy either.
	mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err)
	if ok && strings.TrimSuffix(mismatch.Discovered, "/") == strings.TrimSuffix(issuer, "/") {
		return oidc.NewProvider(ctx, mismatch.Discovered)
	}
	return fetched, err
}

// companyPerson is who signed in at the provider, and what it says of them.
type companyPerson struct {
	subject string
	claims  claims
}

// exchange spends a code.
func (p *provider) exchange(ctx context.Context, metadata *discovery, code string, attempt companyAttempt) (companyPerson, error) {
	ctx = oidc.ClientContext(ctx, p.client)
	token, err := metadata.oauth.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.ErrorCode == "invalid_grant" {
		return companyPerson{}, errCompanyFailed
	}
	if err != nil {
		return companyPerson{}, providerFailed(err)
	}
	person, err := p.readIDToken(ctx, metadata, token, attempt.Nonce)
	if err != nil {
		return companyPerson{}, err
	}
	knowEnough := person.claims.text("email") != "" && p.checkAllowed(person.claims) == nil
	if knowEnough || metadata.UserInfoEndpoint() == "" {
		return person, nil
	}
	// Many providers keep the ID token small, and say the rest when asked.
	if err := addUserInfo(ctx, metadata, token, person); err != nil {
		return companyPerson{}, err
	}
	return person, nil
}

func (p *provider) readIDToken(ctx context.Context, metadata *discovery, token *oauth2.Token, nonce string) (companyPerson, error) {
	raw, _ := token.Extra("id_token").(string)
	id, err := metadata.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return companyPerson{}, providerFailed(err)
	}
	person := companyPerson{subject: id.Subject}
	if err := id.Claims(&person.claims); err != nil {
		return companyPerson{}, providerFailed(err)
	}
	if id.Nonce != nonce || id.Subject == "" || len(id.Subject) > maxSubject || !guard.IsText(id.Subject) {
		return companyPerson{}, errCompanyFailed
	}
	return person, nil
}

// addUserInfo adds to a person's claims what the provider's UserInfo endpoint says.
func addUserInfo(ctx context.Context, metadata *discovery, token *oauth2.Token, person companyPerson) error {
	info, err := metadata.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return providerFailed(err)
	}
	var more claims
	if err := info.Claims(&more); err != nil {
		return providerFailed(err)
	}
	if info.Subject != person.subject {
		return errCompanyFailed
	}
	// One answer's "verified" says nothing of the other's address.
	switch email := more.text("email"); {
	case email == "":
		delete(more, "email_verified")
	case email != person.claims.text("email"):
		delete(person.claims, "email_verified")
	}
	maps.Copy(person.claims, more)
	return nil
}
