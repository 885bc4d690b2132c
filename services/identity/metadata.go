package identity

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
)

// The scopes of the projects service. The consent page has the last word on them.
const (
	scopeRead  = "read"
	scopeWrite = "write"
)

var errWrongResource = &oidc.Error{
	ErrorType:   "invalid_target",
	Description: "a token is for one service: ask for this server's /mcp or its /api/mcp",
}

// audienceOf is the one service that a request's resource names (RFC 8707). A client that names none gets messaging.
func (s *Service) audienceOf(form url.Values) (auth.Audience, error) {
	if len(form["resource"]) > 1 {
		return "", errWrongResource
	}
	resource, err := url.Parse(strings.TrimRight(form.Get("resource"), "/"))
	if err != nil {
		return "", errWrongResource
	}
	if resource.Host != "" && !s.config.Site.Answers(resource.Host) {
		return "", errWrongResource
	}
	return audienceAt(resource.Path)
}

func audienceAt(path string) (auth.Audience, error) {
	for audience, paths := range auth.Resources {
		if slices.Contains(paths[:], path) || (path == "" && audience == auth.Messaging) {
			return audience, nil
		}
	}
	return "", errWrongResource
}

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
	audience, err := audienceAt(path)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	resource := resourceMetadata{
		// Clients insist that the resource is the address that they were given, which may say localhost.
		Resource: s.config.Site.OriginOf(r) + path,
		Servers:  []string{s.config.Site.Origin},
		Methods:  []string{"header"},
	}
	if audience == auth.Projects {
		resource.Scopes = []string{scopeRead, scopeWrite}
	}
	_ = rest.WriteJSON(w, http.StatusOK, resource)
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
}

func (s *Service) serverMetadata() serverMetadata {
	origin := s.config.Site.Origin
	return serverMetadata{IssParameter: true, DiscoveryConfiguration: oidc.DiscoveryConfiguration{
		Issuer:                            origin,
		AuthorizationEndpoint:             origin + authorizePath,
		TokenEndpoint:                     origin + tokenPath,
		RevocationEndpoint:                origin + revokePath,
		RegistrationEndpoint:              origin + registerPath,
		DeviceAuthorizationEndpoint:       origin + devicePath,
		EndSessionEndpoint:                origin + logoutPath,
		JwksURI:                           origin + keysPath,
		ScopesSupported:                   []string{oidc.ScopeOpenID, oidc.ScopeOfflineAccess, scopeRead, scopeWrite},
		ResponseTypesSupported:            []string{string(oidc.ResponseTypeCode)},
		GrantTypesSupported:               grantTypes,
		SubjectTypesSupported:             []string{"public"},
		IDTokenSigningAlgValuesSupported:  []string{string(jose.ES256)},
		TokenEndpointAuthMethodsSupported: authMethods,
		CodeChallengeMethodsSupported:     []oidc.CodeChallengeMethod{oidc.CodeChallengeMethodS256},
	}}
}
