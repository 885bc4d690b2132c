package identity

import (
	"context"
	"net/url"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/secret"
)

const (
	codeLife = time.Minute
	// cookieCheck marks a request that follows a sign-in. If it has no cookie, asking again would only loop.
	cookieCheck = "signed_in"
)

// codeRequest is what a code was issued for, and so what its exchange must match.
type codeRequest struct {
	RedirectURI string    `json:"redirect_uri"`
	Challenge   string    `json:"challenge"`
	Nonce       string    `json:"nonce"`
	AuthTime    time.Time `json:"auth_time"`
}

func (s *oauthServer) VerifyAuthRequest(ctx context.Context, r *op.Request[oidc.AuthRequest]) (*op.ClientRequest[oidc.AuthRequest], error) {
	if err := s.byAddress.Take(guard.Address(ctx)); err != nil {
		return nil, protocolError(err)
	}
	c, err := s.findClient(r.Data.ClientID)
	return &op.ClientRequest[oidc.AuthRequest]{Request: r, Client: c}, err
}

// Authorize keeps nothing for a visitor: the request waits in the sign-in page's address.
func (s *oauthServer) Authorize(ctx context.Context, r *op.ClientRequest[oidc.AuthRequest]) (*op.Redirect, error) {
	if r.Data.CodeChallenge == "" || r.Data.CodeChallengeMethod != oidc.CodeChallengeMethodS256 {
		return nil, oidc.ErrInvalidRequest().WithDescription("PKCE with S256 is required")
	}
	b, err := s.signedIn(ctx, r.Header)
	switch {
	case err != nil:
		return nil, protocolError(err)
	case b == nil && r.Form.Has(cookieCheck):
		return op.NewRedirect(loginPath + "?" + cookieCheck), nil
	case b == nil:
		return op.NewRedirect(loginPath + "?" + url.Values{"next": {authorizePath + "?" + r.Form.Encode()}}.Encode()), nil
	}
	code, hash := secret.Code.New()
	_, err = s.db.Exec(ctx, `
		WITH g AS (
			INSERT INTO grants (id, account_id, client_id, browser_id, audiences, scopes) VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}')) RETURNING id
		)
		INSERT INTO tokens (hash, grant_id, expires_at, request) SELECT $7, id, now() + $8, $9 FROM g`,
		secret.NewID("g_"), b.account, r.Client.GetID(), b.id, bothServices, []string(r.Data.Scopes), hash, codeLife,
		codeRequest{RedirectURI: r.Data.RedirectURI, Challenge: r.Data.CodeChallenge, Nonce: r.Data.Nonce, AuthTime: b.since})
	if err != nil {
		return nil, protocolError(err)
	}
	answer := struct {
		Code   string `schema:"code"`
		State  string `schema:"state,omitempty"`
		Issuer string `schema:"iss"`
	}{code, r.Data.State, s.config.Site.Origin}
	target, err := op.AuthResponseURL(r.Data.RedirectURI, r.Data.ResponseType, oidc.ResponseModeQuery, answer, oidc.NewEncoder())
	return op.NewRedirect(target), err
}
