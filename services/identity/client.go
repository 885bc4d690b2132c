package identity

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
)

var (
	grantTypes = []oidc.GrantType{oidc.GrantTypeCode, oidc.GrantTypeRefreshToken, oidc.GrantTypeDeviceCode}
	// authMethods begins with the one for a registration that names none (RFC 7591).
	authMethods = []oidc.AuthMethod{oidc.AuthMethodBasic, oidc.AuthMethodPost, oidc.AuthMethodNone}

	errSignInFirst = errors.New("a client's document is fetched only for someone who is signed in")
)

// client is an OAuth client, in the shape that the library asks for.
type client struct {
	id, name     string
	redirectURIs []string
	// secretHash is nil for a client that can keep no secret.
	secretHash []byte
	dashboard  bool
	// documentHost is set if the id is the address of the client's own metadata.
	documentHost string
	// documentUnread says that this server cannot reach that address.
	documentUnread bool
}

func errUnknownClient() error {
	return oidc.ErrInvalidClient().WithDescription("no such client: register again")
}

// findClient fetches nothing, so a client that has a document gets no name or redirects. Its tokens work while its host is down.
func (s *Service) findClient(ctx context.Context, id string) (client, error) {
	if dashboard := s.config.Dashboard; id == dashboard.ClientID {
		return client{
			id: id, name: "Dashboard", dashboard: true,
			redirectURIs: []string{dashboard.RedirectURI}, secretHash: secret.Hash(dashboard.ClientSecret),
		}, nil
	}
	if host := documentHost(id); host != "" {
		return client{id: id, documentHost: host}, nil
	}
	// An id from the Authorization header has passed no check yet.
	if !guard.IsText(id) {
		return client{}, errUnknownClient()
	}
	type stored struct {
		Name         string
		RedirectURIs []string
		SecretHash   []byte
	}
	row, err := postgres.Row[stored](ctx, s.db, "find a client", `SELECT name, redirect_uris, secret_hash FROM clients WHERE id = @id`,
		postgres.Args{"id": id})
	if postgres.Missing(err) {
		return client{}, errUnknownClient()
	}
	if err != nil {
		return client{}, err
	}
	return client{id: id, name: row.Name, redirectURIs: row.RedirectURIs, secretHash: row.SecretHash}, nil
}

// describeClient is findClient with all that a consent page needs. A visitor cannot have the server fetch anything.
func (s *Service) describeClient(ctx context.Context, id string, signedIn *browser) (client, error) {
	c, err := s.findClient(ctx, id)
	if err != nil {
		return client{}, err
	}
	switch {
	case c.documentHost == "":
		return c, nil
	case s.documents == nil:
		return client{}, errDocumentsOff
	case signedIn == nil:
		return client{}, errSignInFirst
	}
	return s.documents.describe(ctx, c, signedIn.AccountID)
}

func (s *oauthServer) VerifyClient(ctx context.Context, r *op.Request[op.ClientCredentials]) (op.Client, error) {
	c, err := s.authenticateClient(ctx, r.Data)
	// RFC 6749 asks for a 401 where the client used the header.
	if _, refused := errors.AsType[*oidc.Error](err); refused && r.Header.Get("Authorization") != "" {
		return nil, op.NewStatusError(err, http.StatusUnauthorized)
	}
	if err != nil {
		return nil, protocolError(err)
	}
	return c, nil
}

func (s *Service) authenticateClient(ctx context.Context, credentials *op.ClientCredentials) (client, error) {
	c, err := s.findClient(ctx, credentials.ClientID)
	if err != nil {
		return client{}, err
	}
	given := secret.Hash(credentials.ClientSecret)
	if c.secretHash == nil || subtle.ConstantTimeCompare(given, c.secretHash) == 1 {
		return c, nil
	}
	other := s.config.Dashboard.OtherSecret
	if c.dashboard && other != "" && subtle.ConstantTimeCompare(given, secret.Hash(other)) == 1 {
		return c, nil
	}
	return client{}, oidc.ErrInvalidClient().WithDescription("wrong client secret")
}

func (c client) GetID() string          { return c.id }
func (c client) RedirectURIs() []string { return c.redirectURIs }

// ApplicationType is native for an app, which lets its loopback redirect use any port.
func (c client) ApplicationType() op.ApplicationType {
	if c.dashboard {
		return op.ApplicationTypeWeb
	}
	return op.ApplicationTypeNative
}

func (client) ResponseTypes() []oidc.ResponseType { return []oidc.ResponseType{oidc.ResponseTypeCode} }
func (client) GrantTypes() []oidc.GrantType       { return grantTypes }
func (client) IsScopeAllowed(scope string) bool {
	return scope == auth.ScopeRead || scope == auth.ScopeWrite
}
func (client) DevMode() bool { return false }

// The library reads the rest only when it checks secrets and issues tokens itself.

func (client) AuthMethod() oidc.AuthMethod                                  { return oidc.AuthMethodBasic }
func (client) PostLogoutRedirectURIs() []string                             { return nil }
func (client) LoginURL(string) string                                       { return loginPath }
func (client) AccessTokenType() op.AccessTokenType                          { return op.AccessTokenTypeBearer }
func (client) IDTokenLifetime() time.Duration                               { return accessLife }
func (client) RestrictAdditionalAccessTokenScopes() func([]string) []string { return nil }
func (client) IDTokenUserinfoClaimsAssertion() bool                         { return false }
func (client) ClockSkew() time.Duration                                     { return 0 }

//nolint:revive // The library's spelling.
func (client) RestrictAdditionalIdTokenScopes() func([]string) []string { return nil }
