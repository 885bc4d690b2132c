package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/services/projects"
	"github.com/meshdeck/meshdeck/static"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/web"
)

// dashboardClient is the id of the client that the identity service gives the owner's powers.
const dashboardClient = "dashboard"

// mountParts builds the parts, and returns their timed work.
func (s *Server) mountParts(running context.Context, mux *http.ServeMux, shared rest.Config, db *Database, config Config) (timed []func(context.Context), err error) {
	parts := config.Parts
	if err := parts.Check(); err != nil {
		return nil, err
	}
	client := store.Client{ID: dashboardClient, Secret: cmp.Or(parts.DashboardSecret, clientSecret(config.Key))}
	dashboard := identity.Dashboard{
		ClientID: client.ID, ClientSecret: client.Secret, RedirectURI: cmp.Or(parts.DashboardURL, shared.Site.Origin) + web.CallbackPath,
		StartPath: parts.DashboardURL + web.StartPath, SignedOutPath: parts.DashboardURL + web.SignedOutPath,
	}
	on := func(pool *pgxpool.Pool) rest.Config {
		shared.DB = pool
		return shared
	}
	people, err := identity.New(s.Accounts, config.identity(on(db.Identity), dashboard))
	if err != nil {
		return nil, err
	}
	s.Messaging = messaging.New(running, messaging.Config{
		Config: on(db.Messaging), NameCheckURL: config.NameCheckURL, WaitsPerAddress: config.WaitsPerAddress, Rename: rename,
	})
	if parts.Runs(Messaging) {
		s.Messaging.Mount(mux)
		s.Calls, timed = append(s.Calls, s.Messaging.Specs()...), append(timed, s.Messaging.Run)
	}
	if parts.Runs(Projects) {
		work := projects.New(running, projects.Config{
			Config: on(db.Projects), Accounts: accountsForProjects{s.Accounts}, InviteNewcomers: config.InviteNewcomers,
		})
		work.Mount(mux)
		s.Calls, timed = append(s.Calls, work.Specs()...), append(timed, work.Run)
	}
	signIn := http.NewServeMux()
	people.Mount(signIn)
	switch {
	case parts.Runs(Identity) && !parts.Runs(Dashboard):
		signIn.Handle("GET "+static.Prefix+"{file}", static.Handler())
		mux.Handle("/", leadingTo(parts.DashboardURL, signIn))
	case parts.Runs(Identity):
		people.Mount(mux)
	case parts.Runs(Messaging) || parts.Runs(Projects):
		// A service says for itself who signs its callers in.
		mux.Handle("GET "+auth.MetadataPrefix+"/", signIn)
	}
	if parts.Runs(Identity) {
		s.Calls, timed = append(s.Calls, people.Calls.Specs()...), append(timed, people.Run)
	}
	if !parts.Runs(Dashboard) {
		return timed, nil
	}
	pages, err := s.newDashboard(running, shared, db, config, client)
	if err != nil {
		return nil, err
	}
	mux.Handle("/", pages)
	return append(timed, pages.Run), nil
}

func (s *Server) newDashboard(running context.Context, shared rest.Config, db *Database, config Config, client store.Client) (*web.Server, error) {
	logins, err := store.New(db.Dashboard, config.Key)
	if err != nil {
		return nil, err
	}
	others := http.DefaultTransport.(*http.Transport).Clone()
	others.MaxIdleConnsPerHost = s.internal.MaxIdleConnsPerHost
	context.AfterFunc(running, others.CloseIdleConnections)
	inside, outside := s.Transport(), http.RoundTripper(others)
	if config.Between != nil {
		inside, outside = config.Between(inside), config.Between(outside)
	}
	parts, signIn := config.Parts, outside
	if parts.Runs(Identity) {
		signIn = inside
	}
	locate := func(part Part, at Remote) web.Service {
		if parts.Runs(part) {
			return web.Service{URL: shared.Site.Origin}
		}
		return web.Service{URL: at.URL, Elsewhere: at.URL != "", Client: store.Client{ID: at.ClientID, Secret: at.ClientSecret, InBody: at.ClientID != "" && at.ClientSecret == ""}}
	}
	return web.New(running, web.Config{
		Site: shared.Site, Key: config.Key, Store: logins, Hub: shared.Hub, Rates: config.Rates, Log: config.Log, ReloadBefore: config.ReloadBefore,
		Client: client, Messaging: locate(Messaging, parts.Messaging), Projects: locate(Projects, parts.Projects),
		Transport: inside, Identity: signIn, Outside: outside, PollEvery: parts.PollEvery, Timeout: parts.Timeout,
	}), nil
}

// leadingTo serves the sign-in pages of a dashboard at another origin, where their forms' redirects end.
func leadingTo(dashboard string, signIn *http.ServeMux) http.Handler {
	if dashboard == "" {
		return signIn
	}
	signIn.Handle("GET /{$}", http.RedirectHandler(dashboard, http.StatusFound))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const header, own = "Content-Security-Policy", "form-action 'self'"
		w.Header().Set(header, strings.Replace(w.Header().Get(header), own, own+" "+dashboard, 1))
		signIn.ServeHTTP(w, r)
	})
}
