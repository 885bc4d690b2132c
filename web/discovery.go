package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
)

// discover asks a service who signs its callers in (RFC 9728): about its REST API, then its MCP server, then its whole host.
func (s *Server) discover(ctx context.Context, one *service) (found *oauthex.ProtectedResourceMetadata, err error) {
	if !one.Elsewhere {
		return &oauthex.ProtectedResourceMetadata{Resource: one.resource, AuthorizationServers: []string{s.config.Site.Origin}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	paths := auth.Resources[auth.Audience(one.name)]
	for _, path := range []string{paths[1], paths[0], ""} {
		found, failure := oauthex.GetProtectedResourceMetadata(ctx, one.URL+auth.MetadataPrefix+path, one.URL+path, oauthClient(s.config.Outside))
		if failure == nil && len(found.AuthorizationServers) > 0 {
			return found, nil
		}
		err = errors.Join(err, failure)
	}
	refusal := api.Errorf(http.StatusServiceUnavailable, "The %s service at %s did not say where to sign in. Try again in a moment.", one.name, one.URL)
	refusal.Cause = err
	return nil, refusal
}

// configured returns the client for a service that names this issuer, or nothing if the dashboard must register.
// The installation's own is only for its own parts: another host could otherwise name this issuer, and be sent a token for everything.
func (s *Server) configured(one *service, issuer string) store.Client {
	at, _ := url.Parse(one.URL)
	if one.Client.ID == "" && issuer == s.config.Site.Origin && (one.URL == issuer || guard.IsLoopback(at.Hostname())) {
		return s.config.Client
	}
	return one.Client
}

// plan works out how to ask for a grant for one service. The same grant serves the other if they share an issuer and a configured client.
func (s *Server) plan(ctx context.Context, one *service) (a attempt, err error) {
	found, err := s.discover(ctx, one)
	if err != nil {
		return a, err
	}
	a = attempt{Issuer: found.AuthorizationServers[0], Redirect: s.config.Site.Origin + CallbackPath, Resources: []string{one.resource}, Target: found.Resource}
	p, err := s.provider(ctx, a.Issuer)
	if err != nil {
		return a, err
	}
	if a.Scopes = found.ScopesSupported; p.openID != nil {
		a.Scopes = append(a.Scopes, oidc.ScopeOpenID)
	}
	if slices.Contains(p.ScopesSupported, oidc.ScopeOfflineAccess) {
		a.Scopes = append(a.Scopes, oidc.ScopeOfflineAccess)
	}
	client := s.configured(one, a.Issuer)
	if a.ClientID = client.ID; client.ID == "" {
		// A redirect of its own keeps one issuer's code from being taken for another's.
		a.Registered, a.Redirect = true, a.Redirect+"/"+one.name
		a.ClientID, err = s.register(ctx, p, a)
		return a, err
	}
	briefly, cancel := context.WithTimeout(ctx, asideTimeout)
	defer cancel()
	for _, other := range s.services() {
		if other == one || s.configured(other, a.Issuer) != client {
			continue
		}
		if theirs, err := s.discover(briefly, other); err == nil && theirs.AuthorizationServers[0] == a.Issuer {
			a.Resources, a.Target, a.Scopes = append(a.Resources, other.resource), "", append(a.Scopes, theirs.ScopesSupported...)
		}
	}
	return a, nil
}

// register returns the id of the dashboard's client at a server, and makes one if there is none (RFC 7591).
func (s *Server) register(ctx context.Context, p *provider, a attempt) (string, error) {
	if p.RegistrationEndpoint == "" {
		return "", api.Errorf(http.StatusNotImplemented, "%s lets no app register itself. Whoever runs this dashboard must give it a client there.", a.Issuer)
	}
	id, err, _ := s.renewals.Do(a.place(), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout+time.Second)
		defer cancel()
		known, err := s.config.Store.Client(ctx, a.place(), "")
		if known != nil {
			return known.ID, nil
		} else if err != nil {
			return "", err
		}
		const inHeader = "client_secret_basic"
		method := inHeader
		for _, offered := range []string{"none", "client_secret_post", inHeader} {
			if slices.Contains(p.TokenEndpointAuthMethodsSupported, offered) {
				method = offered
			}
		}
		made, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
			ClientName: "Meshdeck at " + s.config.Site.Host, RedirectURIs: []string{a.Redirect}, TokenEndpointAuthMethod: method,
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(a.Scopes, " "),
		}, p.http)
		if err != nil {
			// The library's error may quote the answer, and with it a secret.
			return "", unreachable(errors.New("registration failed at " + p.RegistrationEndpoint))
		}
		inBody := made.ClientSecret == "" || made.TokenEndpointAuthMethod == "client_secret_post"
		return made.ClientID, s.config.Store.AddClient(ctx, a.place(), store.Client{ID: made.ClientID, Secret: made.ClientSecret, InBody: inBody})
	})
	return id.(string), err
}

// holder returns the server and the client that a grant is between.
func (s *Server) holder(ctx context.Context, g store.Grant) (*provider, store.Client, error) {
	var client store.Client
	for _, one := range s.services() {
		if slices.Contains(g.Resources, one.resource) {
			client = s.configured(one, g.Issuer)
		}
	}
	if g.Registered != nil {
		client = *g.Registered
	}
	if client.ID == "" {
		return nil, client, store.ErrSignedOut
	}
	p, err := s.provider(ctx, g.Issuer)
	return p, client, err
}
