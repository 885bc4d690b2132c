package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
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

// configuredClient returns the client for a service that names this issuer, or nothing if the dashboard must register.
// The installation's own is only for its own parts: another host could otherwise name this issuer, and be sent a token for everything.
func (s *Server) configuredClient(svc *service, issuer string) store.Client {
	address, _ := url.Parse(svc.URL) // It was checked at start-up.
	if svc.Client.ID == "" && issuer == s.config.Site.Origin && (svc.URL == issuer || guard.IsLoopback(address.Hostname())) {
		return s.config.Client
	}
	return svc.Client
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

// registeredClientID returns the id of the dashboard's client at an authorization server, and registers one if there is none.
func (s *Server) registeredClientID(ctx context.Context, provider *provider, planned attempt) (string, error) {
	if provider.RegistrationEndpoint == "" {
		return "", api.Errorf(http.StatusNotImplemented,
			"%s lets no app register itself. Whoever runs this dashboard must give it a client there.", planned.Issuer)
	}
	id, err, _ := s.inFlight.Do(planned.registrationKey(), func() (any, error) {
		// Other requests may be waiting for this one's outcome.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout+time.Second)
		defer cancel()
		return s.findOrRegisterClient(ctx, provider, planned)
	})
	if err != nil {
		return "", err
	}
	return id.(string), nil
}

func (s *Server) findOrRegisterClient(ctx context.Context, provider *provider, planned attempt) (string, error) {
	known, err := s.config.Store.Client(ctx, planned.registrationKey(), "")
	if err != nil {
		return "", err
	}
	if known != nil {
		return known.ID, nil
	}
	client, err := provider.register(ctx, "Meshdeck at "+s.config.Site.Host, planned)
	if err != nil {
		return "", err
	}
	if err := s.config.Store.AddClient(ctx, planned.registrationKey(), client); err != nil {
		return "", err
	}
	return client.ID, nil
}

// providerAndClient returns the authorization server and the client that a grant is between.
func (s *Server) providerAndClient(ctx context.Context, granted store.Grant) (*provider, store.Client, error) {
	var client store.Client
	for _, svc := range s.services() {
		if slices.Contains(granted.Resources, svc.resource) {
			client = s.configuredClient(svc, granted.Issuer)
		}
	}
	if granted.Registered != nil {
		client = *granted.Registered
	}
	if client.ID == "" {
		return nil, store.Client{}, store.ErrSignedOut
	}
	provider, err := s.provider(ctx, granted.Issuer)
	if err != nil {
		return nil, store.Client{}, err
	}
	return provider, client, nil
}
