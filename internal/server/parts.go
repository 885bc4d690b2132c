package server

import (
	"context"
	"encoding/hex"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/internal/rest"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/services/projects"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/web"
)

// Parts says which parts this process runs, and where the others are. Its zero value runs all four.
type Parts struct{}

// mountParts builds the parts, and returns their timed work.
func (s *Server) mountParts(running context.Context, mux *http.ServeMux, shared rest.Config, db *Database, config Config) ([]func(context.Context), error) {
	site := shared.Site
	dashboard := identity.Dashboard{
		ClientID: "dashboard", ClientSecret: hex.EncodeToString(config.Key.Derive("dashboard client secret")),
		RedirectURI: site.Origin + web.CallbackPath, StartPath: web.StartPath, SignedOutPath: web.SignedOutPath,
	}
	on := func(pool *pgxpool.Pool) rest.Config {
		shared.DB = pool
		return shared
	}
	people, err := identity.New(s.Accounts, config.identity(on(db.Identity), dashboard))
	if err != nil {
		return nil, err
	}
	agents := messaging.New(running, messaging.Config{Config: on(db.Messaging), NameCheckURL: config.NameCheckURL, WaitsPerAddress: config.WaitsPerAddress})
	work := projects.New(running, on(db.Projects))
	s.Messaging = agents
	s.Calls = slices.Concat(agents.Specs(), work.Specs(), people.Calls.Specs())

	logins, err := store.New(db.Dashboard, config.Key)
	if err != nil {
		return nil, err
	}
	transport := s.Transport()
	if config.Between != nil {
		transport = config.Between(transport)
	}
	pages := web.New(running, web.Config{
		Site: site, Key: config.Key, Store: logins, Hub: shared.Hub, Rates: config.Rates, Log: config.Log,
		Issuer: site.Origin, ClientID: dashboard.ClientID, ClientSecret: dashboard.ClientSecret,
		MessagingURL: site.Origin, ProjectsURL: site.Origin, Transport: transport, ReloadBefore: config.ReloadBefore,
	})

	agents.Mount(mux)
	work.Mount(mux)
	people.Mount(mux)
	mux.Handle("/", pages)
	return []func(context.Context){people.Run, agents.Run, work.Run, pages.Run}, nil
}
