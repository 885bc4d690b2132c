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

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/outbound"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/rest"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/internal/wiring/certificate"
	"github.com/meshdeck/meshdeck/internal/wiring/observe"
	"github.com/meshdeck/meshdeck/services/identity"
	"github.com/meshdeck/meshdeck/services/messaging"
	"github.com/meshdeck/meshdeck/store"
)

const (
	// drainTimeout is how long running requests get to finish when the server stops.
	drainTimeout = 5 * time.Second
	// maxPorts counts the listener's port, the internal one, the one for metrics and the two of HTTPS.
	maxPorts = 5
)

// Config is what a server needs besides its listener and its database.
type Config struct {
	// PublicURL defaults to the listener's address on loopback.
	PublicURL      string
	TrustedProxies []netip.Prefix
	Key            secret.Key
	Rates          limit.Rates
	Log            *slog.Logger
	// InviteNewcomers lets a project's invitation create an account.
	InviteNewcomers bool
	// NameCheckURL and WaitsPerAddress are as in messaging.Config.
	NameCheckURL    string
	WaitsPerAddress int
	// Quota is as in core.Config, and Disk as in rest.Config.
	Quota int64
	Disk  *disk.Disk
	Parts Parts
	// Company, if set, lets people in through their own provider.
	Company *identity.Company
	// Outbound rules every request to an address that a user gave.
	Outbound outbound.Config
	// NoClientDocuments is as in identity.Config.
	NoClientDocuments bool
	// HTTPS, if set, serves PublicURL with a certificate of the server's own.
	HTTPS *HTTPS
	// Metrics, if set, is a private port for /metrics, /health and /ready.
	Metrics net.Listener
	// ReloadBefore is as in web.Config.
	ReloadBefore time.Time
	// Between, if set, stands between the dashboard and everything that it calls.
	Between func(http.RoundTripper) http.RoundTripper
}

// Server is a running Meshdeck.
type Server struct {
	// Origin is its public URL.
	Origin   string
	Accounts *identity.Accounts
	// Messaging is set even in a process that serves none of its calls.
	Messaging *messaging.Service
	// Calls is every call that the services answer.
	Calls []api.Spec
	// Moved says that this start was the first at a new public URL. Address has the details.
	Moved bool

	place place
	// certificate is nil unless the server ends TLS itself.
	certificate *certificate.Keeper

	db      *Database
	bus     *postgres.Bus
	stopBus func()
	metrics *observe.Metrics
	// ports close in this order.
	ports      []*http.Server
	inside     *inside
	stop       context.CancelFunc
	goroutines sync.WaitGroup
	failed     chan error
}

// Start serves on listener until Close. With HTTPS, it returns once there is a certificate.
func Start(ctx context.Context, listener net.Listener, db *Database, config Config) (*Server, error) {
	site, err := guard.NewSite(cmp.Or(config.PublicURL, "http://"+loopbackAddress(listener)), config.TrustedProxies)
	if err != nil {
		return nil, err
	}
	former, err := store.FormerOrigins(ctx, db.Dashboard)
	if err != nil {
		return nil, err
	}
	site = site.FormerlyAt(former)
	// The dashboard's streams have a port of their own, which stays open while the public one drains.
	inner, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("open the internal port: %w", err)
	}
	// Streams, waits and timed work run until Close, whatever becomes of ctx.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{
		Origin:   site.Origin,
		Accounts: db.Accounts(),
		place:    placeOf(site.Origin, listener, config),
		db:       db,
		bus:      postgres.NewBus([]*pgxpool.Pool{db.Dashboard, db.Identity, db.Messaging, db.Projects}, config.Log, config.Key.IDs()...),
		metrics:  observe.NewMetrics(Version()),
		inside:   newInside(inner),
		stop:     stop,
		failed:   make(chan error, maxPorts),
	}
	s.stopBus = s.bus.Start(ctx)
	routes, err := s.assemble(running, site, config)
	if err != nil {
		stop()
		s.stopBus()
		return nil, errors.Join(err, inner.Close())
	}
	shares := share.NewBook(config.Rates.Share)
	guards := func(next http.Handler) http.Handler { return site.Wrap(shares.Wrap(next)) }
	handler := s.metrics.Wrap(config.Log, guards, routes)
	s.inside.handler = handler
	if err := s.serveHTTPS(running, site, handler, config); err != nil {
		return nil, errors.Join(err, inner.Close(), s.Close())
	}
	s.serve(listener, handler, config.Log)
	s.serve(inner, handler, config.Log)
	if config.Metrics != nil {
		s.serve(config.Metrics, s.metricsHandler(config.Metrics), config.Log)
	}
	if err := s.awaitCertificate(ctx, running); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	// This comes last, so that a start that fails, as with a mistyped domain, is no move.
	if err := s.recordOrigin(ctx, config.Parts); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) serve(listener net.Listener, handler http.Handler, log *slog.Logger) {
	server := newPort(handler, log)
	s.ports = append(s.ports, server)
	s.goroutines.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	})
}

// assemble builds the parts that this process runs, and starts their timed work.
func (s *Server) assemble(running context.Context, site guard.Site, config Config) (http.Handler, error) {
	mux := http.NewServeMux()
	s.mountProbes(mux)
	s.metrics.WatchNotifications(s.bus.Listening)
	for i, field := range s.db.poolFields() {
		s.metrics.WatchPool(PartSchemas[i].Name, *field)
	}
	shared := rest.Config{
		Site: site, Version: Version(), Hub: &s.bus.Hub, Identity: auth.SharingVerifier{Verifier: s.Accounts},
		Rates: config.Rates, Log: config.Log, Disk: config.Disk,
	}
	timed, err := s.mountParts(running, mux, shared, config)
	if err != nil {
		return nil, err
	}
	for _, run := range timed {
		s.goroutines.Go(func() { run(running) })
	}
	return mux, nil
}

// Transport reaches this server from inside, whatever its public URL.
func (s *Server) Transport() http.RoundTripper { return s.inside }

// Failed delivers an error if the server stops serving by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Close ends streams and waits, lets other requests finish, and stops the timed work.
func (s *Server) Close() error {
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	var err error
	for _, port := range s.ports {
		s.inside.port.CloseIdleConnections()
		if port.Shutdown(ctx) != nil {
			err = errors.Join(err, port.Close())
		}
	}
	s.goroutines.Wait()
	s.stopBus()
	s.inside.port.CloseIdleConnections()
	if err != nil {
		return fmt.Errorf("stop serving: %w", err)
	}
	return nil
}
