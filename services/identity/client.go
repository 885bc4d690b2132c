package identity

import (
	"context"
	"crypto/subtle"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// client is an OAuth client, in the shape that the library asks for.
type client struct {
	id           string
	redirectURIs []string
}

func (s *oauthServer) findClient(id string) (client, error) {
	dashboard := s.config.Dashboard
	if id != dashboard.ClientID {
		return client{}, oidc.ErrInvalidClient().WithDescription("no such client")
	}
	return client{id: id, redirectURIs: []string{dashboard.RedirectURI}}, nil
}

func (s *oauthServer) VerifyClient(_ context.Context, r *op.Request[op.ClientCredentials]) (op.Client, error) {
	c, err := s.findClient(r.Data.ClientID)
	if err == nil && subtle.ConstantTimeCompare([]byte(r.Data.ClientSecret), []byte(s.config.Dashboard.ClientSecret)) != 1 {
		err = oidc.ErrInvalidClient().WithDescription("wrong client secret")
	}
	return c, err
}

func (c client) GetID() string                     { return c.id }
func (c client) RedirectURIs() []string            { return c.redirectURIs }
func (client) ApplicationType() op.ApplicationType { return op.ApplicationTypeWeb }
func (client) AuthMethod() oidc.AuthMethod         { return oidc.AuthMethodBasic }
func (client) ResponseTypes() []oidc.ResponseType  { return []oidc.ResponseType{oidc.ResponseTypeCode} }
func (client) GrantTypes() []oidc.GrantType {
	return []oidc.GrantType{oidc.GrantTypeCode, oidc.GrantTypeRefreshToken}
}
func (client) IsScopeAllowed(string) bool { return false }
func (client) DevMode() bool              { return false }

// The library reads the rest only when it issues tokens itself.

func (client) PostLogoutRedirectURIs() []string                             { return nil }
func (client) LoginURL(string) string                                       { return loginPath }
func (client) AccessTokenType() op.AccessTokenType                          { return op.AccessTokenTypeBearer }
func (client) IDTokenLifetime() time.Duration                               { return accessLife }
func (client) RestrictAdditionalIdTokenScopes() func([]string) []string     { return nil } //nolint:revive // The library's spelling.
func (client) RestrictAdditionalAccessTokenScopes() func([]string) []string { return nil }
func (client) IDTokenUserinfoClaimsAssertion() bool                         { return false }
func (client) ClockSkew() time.Duration                                     { return 0 }
