// Package web is the dashboard's server: its route table, sign-in, sessions and live streams.
//
// It keeps each person's OAuth tokens on the server, and reaches the services
// only over HTTP with those tokens. Routes are private unless the table says otherwise.
//
// To follow a request, start at mount in routes.go. A private route becomes a userRequest (request.go), which shows
// a page (page.go), runs an action (action.go), sends a file (download.go) or keeps a page live (stream.go).
// A sign-in runs from signin.go to signin_finish.go, and leaves a login with one grant (grant.go) or two.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/postgres"
	"github.com/meshdeck/meshdeck/internal/plumbing/secret"
	"github.com/meshdeck/meshdeck/store"
)

// callTimeout is how long a page waits for a service.
const callTimeout = 10 * time.Second

// Config is what the dashboard needs.
type Config struct {
	Site  guard.Site
	Key   secret.Key
	Store *store.Store
	// Hub carries the database's announcements.
	Hub *fanout.Hub

	// Client is the dashboard's at this installation's own identity service, whose issuer is the site.
	Client              store.Client
	Messaging, Projects Service
	// Transport reaches the services in this process, Identity the installation's identity service, and Outside any other host.
	Transport, Identity, Outside http.RoundTripper
	// PollEvery is how often a service with no events is asked what has changed.
	PollEvery time.Duration
	// Timeout, if set, is how long a page waits for a service elsewhere.
	Timeout time.Duration

	// ReloadBefore has open pages reload if they are older, which is how a rebuild reaches a developer's browser.
	ReloadBefore time.Time

	Rates limit.Rates
	Log   *slog.Logger
}

// Server is the dashboard.
type Server struct {
	http.Handler
	config              Config
	messaging, projects *service
	// providers holds a *provider for each issuer.
	providers sync.Map
	patterns  *http.ServeMux
	attempts  *attemptCookie
	feeds     *feeds
	// inFlight has concurrent requests share one renewal of a token, or one registration of a client.
	inFlight singleflight.Group
	// byLogin limits the rate of a signed-in browser's requests, and byAddress that of anyone's.
	byLogin, byAddress *limit.Limiter
	stopping           <-chan struct{}
}

// New returns the dashboard. Its streams end when stopping is done.
func New(stopping context.Context, config Config) *Server {
	s := &Server{
		config:    config,
		messaging: newService(stopping, config, config.Messaging, auth.Messaging),
		projects:  newService(stopping, config, config.Projects, auth.Projects),
		patterns:  newPatterns(),
		attempts:  newAttemptCookie(config),
		feeds:     &feeds{open: map[feedKey]*feed{}},
		byLogin:   limit.New(config.Rates.Credential),
		byAddress: limit.New(config.Rates.Address),
		stopping:  stopping.Done(),
	}
	s.Handler = s.mount()
	return s
}

// Run prunes expired sign-ins until ctx ends.
func (s *Server) Run(ctx context.Context) {
	postgres.Every(ctx, 10*time.Minute, s.config.Log, s.config.Store.Prune)
}
