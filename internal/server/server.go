// Package server wires the dashboard and the three services into one running program.
package server

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/limit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/rest"
	"github.com/meshdeck/meshdeck/internal/secret"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/services/projects"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/web"
)

// drainTimeout is how long running requests get to finish when the server stops.
const drainTimeout = 5 * time.Second

// Config is what a server needs besides its listener and its database.
type Config struct {
	// PublicURL defaults to the listener's address on loopback.
	PublicURL      string
	TrustedProxies []netip.Prefix
	Key            secret.Key
	Rates          limit.Rates
	Log            *slog.Logger
	// NameCheckURL and WaitsPerAddress are as in messaging.Config.
	NameCheckURL    string
	WaitsPerAddress int
	// ReloadBefore is as in web.Config.
	ReloadBefore time.Time
	// Between, if set, stands between the dashboard and everything that it calls.
	Between func(http.RoundTripper) http.RoundTripper
}

// Server is a running Meshdeck.
type Server struct {
	// Origin is its public URL.
	Origin    string
	Accounts  *identity.Accounts
	Messaging *messaging.Service
	// Calls is every call that the services answer.
	Calls []api.Spec

	http     *http.Server
	internal *http.Transport
	stop     context.CancelFunc
	workers  sync.WaitGroup
	failed   chan error
}

// Start serves on listener until Close.
func Start(ctx context.Context, listener net.Listener, db *Database, config Config) (*Server, error) {
	site, err := guard.NewSite(cmp.Or(config.PublicURL, "http://"+loopbackAddress(listener)), config.TrustedProxies)
	if err != nil {
		return nil, err
	}
	if err := store.RememberOrigin(ctx, db.Dashboard, site.Origin); err != nil {
		return nil, err
	}
	// Streams, waits and timed work run until Close, whatever becomes of ctx.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{Origin: site.Origin, stop: stop, failed: make(chan error, 1), internal: dialOnly(listener)}
	handler, err := s.assemble(running, site, db, config)
	if err != nil {
		stop()
		return nil, err
	}
	s.http = &http.Server{
		Handler: site.Wrap(handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	s.workers.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	})
	return s, nil
}

// assemble builds the four parts, and starts their timed work.
func (s *Server) assemble(running context.Context, site guard.Site, db *Database, config Config) (http.Handler, error) {
	bus := postgres.NewBus(db.Dashboard.Config().ConnConfig, config.Log)
	dashboard := identity.Dashboard{
		ClientID: "dashboard", ClientSecret: hex.EncodeToString(config.Key.Derive("dashboard client secret")),
		RedirectURI: site.Origin + web.CallbackPath, StartPath: web.StartPath, SignedOutPath: web.SignedOutPath,
	}
	s.Accounts = db.Accounts()
	on := func(pool *pgxpool.Pool) rest.Config {
		return rest.Config{Site: site, Version: Version(), DB: pool, Hub: &bus.Hub, Identity: s.Accounts, Rates: config.Rates, Log: config.Log}
	}
	people, err := identity.New(s.Accounts, identity.Config{Config: on(db.Identity), Key: config.Key, Dashboard: dashboard})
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
		Site: site, Key: config.Key, Store: logins, Hub: &bus.Hub, Rates: config.Rates, Log: config.Log,
		Issuer: site.Origin, ClientID: dashboard.ClientID, ClientSecret: dashboard.ClientSecret,
		MessagingURL: site.Origin, ProjectsURL: site.Origin, Transport: transport, ReloadBefore: config.ReloadBefore,
	})

	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", health)
	agents.Mount(mux)
	work.Mount(mux)
	people.Mount(mux)
	mux.Handle("/", pages)

	for _, run := range []func(context.Context){bus.Run, people.Run, agents.Run, work.Run, pages.Run} {
		s.workers.Go(func() { run(running) })
	}
	return mux, nil
}

func health(w http.ResponseWriter, _ *http.Request) {
	_ = rest.WriteJSON(w, http.StatusOK, struct {
		OK      bool   `json:"ok"`
		Version string `json:"version"`
	}{true, Version()})
}

// Transport reaches this server from inside, whatever its public URL.
func (s *Server) Transport() http.RoundTripper { return plainHTTP{s.internal} }

// Failed delivers an error if the server stops serving by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Close ends streams and waits, lets other requests finish, and stops the timed work.
func (s *Server) Close() error {
	s.stop()
	s.internal.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	var err error
	if s.http.Shutdown(ctx) != nil {
		err = s.http.Close()
	}
	s.workers.Wait()
	s.internal.CloseIdleConnections()
	if err != nil {
		return fmt.Errorf("stop serving: %w", err)
	}
	return nil
}
