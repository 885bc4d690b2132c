package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
)

// configuredClient returns the client for a service that names this issuer, or nothing if the dashboard must register.
// The installation's own is only for its own parts: another host could otherwise name this issuer, and be sent a token for everything.
func (s *Server) configuredClient(svc *service, issuer string) store.Client {
	address, _ := url.Parse(svc.URL) // It was checked at start-up.
	if svc.Client.ID == "" && issuer == s.config.Site.Origin && (svc.URL == issuer || guard.IsLoopback(address.Hostname())) {
		return s.config.Client
	}
	return svc.Client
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
