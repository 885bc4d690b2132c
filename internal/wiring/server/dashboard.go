package server

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"

	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/web"
)

// dashboardClientID is the client that the identity service gives the owner's powers.
const dashboardClientID = "dashboard"

// dashboardSecret is that client's secret: the operator's, or else one derived from the key.
func (c Config) dashboardSecret() string {
	return cmp.Or(c.Parts.DashboardSecret, derivedSecret(c.Key))
}

func derivedSecret(key secret.Key) string {
	return hex.EncodeToString(key.Derive("dashboard client secret"))
}

// dashboardAsClient describes the dashboard to the identity service.
func (c Config) dashboardAsClient(origin string) identity.Dashboard {
	dashboard := identity.Dashboard{
		ClientID:      dashboardClientID,
		ClientSecret:  c.dashboardSecret(),
		RedirectURI:   cmp.Or(c.Parts.DashboardURL, origin) + web.CallbackPath,
		URL:           c.Parts.DashboardURL,
		StartPath:     c.Parts.DashboardURL + web.StartPath,
		SignedOutPath: c.Parts.DashboardURL + web.SignedOutPath,
	}
	// During a rotation, another replica may derive the secret from the other key.
	if keys := c.Key.All(); len(keys) > 1 && dashboard.ClientSecret == derivedSecret(keys[0]) {
		dashboard.OtherSecret = derivedSecret(keys[1])
	}
	return dashboard
}

func (s *Server) newDashboard(running context.Context, shared rest.Config, config Config) (*web.Server, error) {
	dashboardStore, err := store.New(s.db.Dashboard, config.Key)
	if err != nil {
		return nil, err
	}

	external := http.DefaultTransport.(*http.Transport).Clone()
	external.MaxIdleConnsPerHost = 64
	context.AfterFunc(running, external.CloseIdleConnections)
	inside, outside := s.Transport(), http.RoundTripper(external)
	if config.Between != nil {
		inside, outside = config.Between(inside), config.Between(outside)
	}
	parts := config.Parts
	toIdentity := outside
	if parts.Runs(Identity) {
		toIdentity = inside
	}

	return web.New(running, web.Config{
		Site:         shared.Site,
		Key:          config.Key,
		Store:        dashboardStore,
		Hub:          shared.Hub,
		Rates:        config.Rates,
		Log:          config.Log,
		ReloadBefore: config.ReloadBefore,
		Client:       store.Client{ID: dashboardClientID, Secret: config.dashboardSecret()},
		Messaging:    s.locate(parts, Messaging, parts.Messaging),
		Projects:     s.locate(parts, Projects, parts.Projects),
		Transport:    inside,
		Identity:     toIdentity,
		Outside:      outside,
		PollEvery:    parts.PollEvery,
		Timeout:      parts.Timeout,
	}), nil
}

// locate tells the dashboard where a service is: in this process, in another, or nowhere.
func (s *Server) locate(parts Parts, part Part, remote Remote) web.Service {
	if parts.Runs(part) {
		return web.Service{URL: s.Origin}
	}
	client := store.Client{ID: remote.ClientID, Secret: remote.ClientSecret, InBody: remote.ClientID != "" && remote.ClientSecret == ""}
	return web.Service{URL: remote.URL, Elsewhere: remote.URL != "", Client: client}
}
