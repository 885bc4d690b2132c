// Package server wires the dashboard and the three services into one running program.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/limit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/rest"
	"github.com/meshdeck/meshdeck/internal/secret"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/store"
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
	Parts           Parts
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

// assemble builds the parts that this process runs, and starts their timed work.
func (s *Server) assemble(running context.Context, site guard.Site, db *Database, config Config) (http.Handler, error) {
	bus := postgres.NewBus(db.Dashboard.Config().ConnConfig, config.Log)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", health)
	s.Accounts = db.Accounts()
	shared := rest.Config{Site: site, Version: Version(), Hub: &bus.Hub, Identity: s.Accounts, Rates: config.Rates, Log: config.Log}
	timed, err := s.mountParts(running, mux, shared, db, config)
	if err != nil {
		return nil, err
	}
	for _, run := range append(timed, bus.Run) {
		s.workers.Go(func() { run(running) })
	}
	return mux, nil
}

func (c Config) identity(shared rest.Config, dashboard identity.Dashboard) identity.Config {
	return identity.Config{Config: shared, Key: c.Key, Dashboard: dashboard}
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
