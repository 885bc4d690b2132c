package identity

import (
	"net/http"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

func (s *Service) serveMetadata(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == oidc.DiscoveryEndpoint || r.URL.Path == "/.well-known/oauth-authorization-server" {
		_ = rest.WriteJSON(w, http.StatusOK, s.serverMetadata())
		return
	}
	path, isResource := strings.CutPrefix(r.URL.Path, auth.MetadataPrefix)
	if !isResource {
		http.NotFound(w, r)
		return
	}
	described, err := resourceAt(path)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	_ = rest.WriteJSON(w, http.StatusOK, resourceMetadata{
		// Clients insist that the resource is the address that they were given, which may say localhost.
		Resource: s.config.Site.OriginOf(r) + path,
		Servers:  []string{s.config.Site.Origin},
		Methods:  []string{"header"},
		Scopes:   described.offeredScopes(),
	})
}

type resourceMetadata struct {
	Resource string   `json:"resource"`
	Servers  []string `json:"authorization_servers"`
	Methods  []string `json:"bearer_methods_supported"`
	Scopes   []string `json:"scopes_supported,omitempty"`
}

type serverMetadata struct {
	oidc.DiscoveryConfiguration
	IssParameter bool `json:"authorization_response_iss_parameter_supported"`
	Documents    bool `json:"client_id_metadata_document_supported,omitempty"`
}

func (s *Service) serverMetadata() serverMetadata {
	origin := s.config.Site.Origin
	scopes := []string{oidc.ScopeOpenID, oidc.ScopeOfflineAccess, auth.ScopeMessaging, auth.ScopeRead, auth.ScopeWrite}
	return serverMetadata{IssParameter: true, Documents: s.documents != nil, DiscoveryConfiguration: oidc.DiscoveryConfiguration{
		Issuer:                            origin,
		AuthorizationEndpoint:             origin + authorizePath,
		TokenEndpoint:                     origin + tokenPath,
		RevocationEndpoint:                origin + revokePath,
		RegistrationEndpoint:              origin + registerPath,
		DeviceAuthorizationEndpoint:       origin + devicePath,
		EndSessionEndpoint:                origin + logoutPath,
		JwksURI:                           origin + keysPath,
		ScopesSupported:                   scopes,
		ResponseTypesSupported:            []string{string(oidc.ResponseTypeCode)},
		GrantTypesSupported:               grantTypes,
		SubjectTypesSupported:             []string{"public"},
		IDTokenSigningAlgValuesSupported:  []string{string(jose.ES256)},
		TokenEndpointAuthMethodsSupported: authMethods,
		CodeChallengeMethodsSupported:     []oidc.CodeChallengeMethod{oidc.CodeChallengeMethodS256},
	}}
}
