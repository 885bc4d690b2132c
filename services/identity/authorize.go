package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

const (
	codeLife = time.Minute
	// cookieCheck marks a request that follows a sign-in. If it has no cookie, asking again would only loop.
	cookieCheck = "signed_in"
	// maxStoredParameter bounds what a client has stored with its code.
	maxStoredParameter = 1000
)

// codeRequest is what a code was issued for, and so what its exchange must match.
type codeRequest struct {
	RedirectURI string    `json:"redirect_uri"`
	Challenge   string    `json:"challenge"`
	Nonce       string    `json:"nonce"`
	AuthTime    time.Time `json:"auth_time"`
}

// accessRequest is what a client asks for.
type accessRequest struct {
	resource
	client client
	scopes []string
}

// checkAuthorization reads an authorization request. Its refusals are never redirected: anyone can register
// a client, so a redirect before the person has agreed to anything would be an open one.
func (s *Service) checkAuthorization(ctx context.Context, query url.Values, signedIn *browser) (accessRequest, error) {
	for _, values := range query {
		if len(values) > 1 {
			return accessRequest{}, oidc.ErrInvalidRequest().WithDescription("a parameter is repeated")
		}
	}
	c, err := s.describeClient(ctx, query.Get("client_id"), signedIn)
	if err != nil {
		return accessRequest{}, err
	}
	if err := c.checkRedirect(query); err != nil {
		return accessRequest{}, err
	}
	if err := checkCodeFlow(query); err != nil {
		return accessRequest{}, err
	}
	asked, err := s.resourceOf(query)
	if err != nil {
		return accessRequest{}, err
	}
	return accessRequest{client: c, resource: asked, scopes: strings.Fields(query.Get("scope"))}, nil
}

// checkRedirect lets a client whose document is out of reach return to loopback, so that tools can sign in to a server with no way
// to the internet. That is no more than anyone gets by registering.
func (c client) checkRedirect(query url.Values) error {
	if c.documentUnread && returnsToLoopback(query) && isSafeRedirect(query.Get("redirect_uri")) {
		return nil
	}
	if c.documentUnread {
		return documentError{c.documentHost, "This server could not reach it."}
	}
	if err := op.ValidateAuthReqRedirectURI(c, query.Get("redirect_uri"), oidc.ResponseTypeCode); err != nil {
		return oidc.ErrInvalidRequest().WithDescription("its redirect_uri is not one that it has declared").WithParent(err)
	}
	return nil
}

func checkCodeFlow(query url.Values) error {
	hasPKCE := query.Get("code_challenge") != "" && query.Get("code_challenge_method") == string(oidc.CodeChallengeMethodS256)
	if query.Get("response_type") != string(oidc.ResponseTypeCode) || !hasPKCE {
		return oidc.ErrInvalidRequest().WithDescription("only the code flow with PKCE (S256) is offered")
	}
	if len(query.Get("code_challenge")) > maxStoredParameter || len(query.Get("nonce")) > maxStoredParameter {
		return oidc.ErrInvalidRequest().WithDescription("code_challenge and nonce may have %d characters at most", maxStoredParameter)
	}
	_, err := op.ValidateAuthReqPrompt(strings.Fields(query.Get("prompt")), nil)
	return err
}

// authorize keeps nothing for a visitor: the request waits in the address of the sign-in page, and then of the consent page.
// The library's own handler is not used, because it answers a browser in JSON.
func (s *Service) authorize(w http.ResponseWriter, r *http.Request) (screen, error) {
	ctx, wantsNoPage := r.Context(), strings.TrimSpace(r.Form.Get("prompt")) == oidc.PromptNone
	sendTo := func(address string) (screen, error) {
		http.Redirect(w, r, address, http.StatusFound)
		return screen{}, nil
	}
	signedIn, err := s.findBrowser(ctx, r.Header)
	if err != nil {
		return screen{}, err
	}
	request, err := s.checkAuthorization(ctx, r.Form, signedIn)
	if errors.Is(err, errSignInFirst) {
		if wantsNoPage {
			refuseInPlace(w, string(oidc.LoginRequired))
			return screen{}, nil
		}
		return sendTo(loginURL(authorizePath, r.Form))
	}
	if err != nil {
		return s.explainRefusal(r, err)
	}

	needsConsent := !request.client.dashboard
	switch {
	case wantsNoPage && (needsConsent || signedIn == nil):
		return screen{}, s.refuseWithoutPage(w, r, signedIn, request.client)
	case needsConsent:
		return sendTo(consentPath + "?" + r.Form.Encode())
	case signedIn == nil:
		return sendTo(loginURL(authorizePath, r.Form))
	}
	// The dashboard's grant is for every service, whichever it named.
	request.resource = resource{}
	target, err := s.issueCode(ctx, signedIn, consent{accessRequest: request}, r.Form)
	if err != nil {
		return screen{}, err
	}
	return sendTo(target)
}

// issueCode returns the client's redirect, with a code for what was agreed.
func (s *Service) issueCode(ctx context.Context, signedIn *browser, agreed consent, query url.Values) (string, error) {
	code, hash := secret.Code.New()
	first := firstToken{hash: hash, life: codeLife, request: &codeRequest{
		RedirectURI: query.Get("redirect_uri"),
		Challenge:   query.Get("code_challenge"),
		Nonce:       query.Get("nonce"),
		AuthTime:    signedIn.CreatedAt,
	}}
	err := postgres.Tx(ctx, s.db, func(tx pgx.Tx) error { return insertGrant(ctx, tx, signedIn, agreed, first) })
	if err != nil {
		return "", err
	}
	return s.clientRedirect(query, "code", code)
}

// clientRedirect is the address that takes a code or an error back to the client that sent query.
func (s *Service) clientRedirect(query url.Values, name, value string) (string, error) {
	target, err := url.Parse(query.Get("redirect_uri"))
	if err != nil {
		return "", fmt.Errorf("read the client's redirect URI: %w", err)
	}
	answer := target.Query()
	answer.Set(name, value)
	answer.Set("iss", s.config.Site.Origin)
	if query.Has("state") {
		answer.Set("state", query.Get("state"))
	}
	target.RawQuery = answer.Encode()
	return target.String(), nil
}
