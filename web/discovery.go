package web

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/store"
)

// discover asks a service who signs its callers in (RFC 9728): about its REST API, then its MCP server, then its whole host.
func (s *Server) discover(ctx context.Context, svc *service) (*oauthex.ProtectedResourceMetadata, error) {
	if !svc.Elsewhere {
		return &oauthex.ProtectedResourceMetadata{Resource: svc.resource, AuthorizationServers: []string{s.config.Site.Origin}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	paths := auth.Resources[auth.Audience(svc.name)]
	mcpPath, restPath := paths[0], paths[1]
	client := oauthClient(s.config.Outside)
	var failures []error
	for _, path := range []string{restPath, mcpPath, ""} {
		found, err := oauthex.GetProtectedResourceMetadata(ctx, svc.URL+auth.MetadataPrefix+path, svc.URL+path, client)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		if len(found.AuthorizationServers) > 0 {
			return found, nil
		}
	}
	refusal := api.Errorf(http.StatusServiceUnavailable,
		"The %s service at %s did not say where to sign in. Try again in a moment.", svc.name, svc.URL)
	refusal.Cause = errors.Join(failures...)
	return nil, refusal
}

// planSignIn works out how to ask for a grant for one service.
func (s *Server) planSignIn(ctx context.Context, svc *service) (attempt, error) {
	metadata, err := s.discover(ctx, svc)
	if err != nil {
		return attempt{}, err
	}
	planned := attempt{
		Issuer:    metadata.AuthorizationServers[0],
		Redirect:  s.config.Site.Origin + CallbackPath,
		Resources: []string{svc.resource},
		Target:    metadata.Resource,
		Scopes:    metadata.ScopesSupported,
	}
	provider, err := s.provider(ctx, planned.Issuer)
	if err != nil {
		return attempt{}, err
	}
	if provider.openID != nil {
		planned.Scopes = append(planned.Scopes, oidc.ScopeOpenID)
	}
	if slices.Contains(provider.ScopesSupported, oidc.ScopeOfflineAccess) {
		planned.Scopes = append(planned.Scopes, oidc.ScopeOfflineAccess)
	}

	if client := s.configuredClient(svc, planned.Issuer); client.ID != "" {
		planned.ClientID = client.ID
		return s.addOtherService(ctx, planned, svc, client), nil
	}
	planned.Registered = true
	// A redirect of its own keeps one issuer's code from being taken for another's.
	planned.Redirect += "/" + svc.name
	planned.ClientID, err = s.registeredClientID(ctx, provider, planned)
	if err != nil {
		return attempt{}, err
	}
	return planned, nil
}

// addOtherService has the same grant serve the other service, if they share an issuer and a configured client.
// One that does not answer soon is left to be connected later.
func (s *Server) addOtherService(ctx context.Context, planned attempt, first *service, client store.Client) attempt {
	ctx, cancel := context.WithTimeout(ctx, secondaryTimeout)
	defer cancel()
	for _, other := range s.services() {
		if other == first || s.configuredClient(other, planned.Issuer) != client {
			continue
		}
		metadata, err := s.discover(ctx, other)
		if err != nil {
			continue
		}
		if metadata.AuthorizationServers[0] == planned.Issuer {
			planned.Resources = append(planned.Resources, other.resource)
			planned.Scopes = append(planned.Scopes, metadata.ScopesSupported...)
			planned.Target = ""
		}
	}
	return planned
}
