// Package identity signs people in, and is the OAuth 2.1 and OpenID Connect server for both services.
//
// Everything is keyed by an account's id. Tokens are opaque and stored hashed,
// and each check reads the database, so a revocation holds from the next call.
package identity

import (
	"context"
	"embed"
	"log/slog"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/limit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/secret"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "identity", Migrations: migrations, MaxConns: 8}

// Dashboard is the client that the operator configures. It needs no consent.
type Dashboard struct {
	ClientID, ClientSecret, RedirectURI string
	// StartPath is where the dashboard begins a sign-in.
	StartPath string
}

// Config is what the service needs.
type Config struct {
	Site      guard.Site
	Key       secret.Key
	Dashboard Dashboard
	Rates     limit.Rates
	Log       *slog.Logger
}

// Service is the identity service.
type Service struct {
	*Accounts
	config    Config
	byAddress *limit.Limiter
	oauth     http.Handler
}

// New returns the service.
func New(accounts *Accounts, config Config) (*Service, error) {
	s := &Service{Accounts: accounts, config: config, byAddress: limit.New(config.Rates.Address)}
	var err error
	s.oauth, err = newOAuthServer(s)
	return s, err
}

// Mount adds the service's routes. All are public: they are how people get in.
func (s *Service) Mount(mux *http.ServeMux) {
	mux.Handle("GET "+loginPath, s.page(s.showLogin))
	mux.Handle("POST "+loginPath, s.page(s.logIn))
	mux.Handle("GET "+linkPath+"{token}", s.page(s.showLink))
	mux.Handle("POST "+linkPath+"{token}", s.page(s.useLink))
	mux.Handle("/oauth/", s.oauth)
	mux.Handle("GET /.well-known/openid-configuration", s.oauth)
}

// Run prunes what has expired, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	postgres.Every(ctx, 10*time.Minute, s.config.Log, func(ctx context.Context) error {
		_, err := s.db.Exec(ctx, `
			DELETE FROM links WHERE expires_at < now();
			DELETE FROM attempts WHERE expires_at < now();
			DELETE FROM browsers WHERE expires_at < now();
			DELETE FROM tokens WHERE expires_at < now();
			DELETE FROM grants g WHERE NOT EXISTS (SELECT FROM tokens WHERE grant_id = g.id)`)
		return err
	})
}
