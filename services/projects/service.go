// Package projects implements the Mesh protocol on PostgreSQL: projects and their briefs.
package projects

import (
	"context"
	"embed"
	"log/slog"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/fanout"
	"github.com/meshdeck/meshdeck/internal/limit"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/rest"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "projects", Migrations: migrations, MaxConns: 6}

// Config is what the service needs.
type Config struct {
	DB       *pgxpool.Pool
	Hub      *fanout.Hub
	Identity auth.Verifier
	Rates    limit.Rates
	Log      *slog.Logger
}

// Service answers the calls under wire.Prefix.
type Service struct {
	*rest.Router[caller]
	db       *pgxpool.Pool
	identity auth.Verifier
}

// New returns the service. Its streams end when stopping is done.
func New(stopping context.Context, config Config) *Service {
	s := &Service{db: config.DB, identity: config.Identity}
	rt := rest.NewRouter(wire.Dialect, s.authenticate, config.Rates, config.Log)
	s.Router = rt

	rest.Handle(rt, wire.List, s.list)
	rest.Handle(rt, wire.Create, s.create)
	rest.Handle(rt, wire.GetContext, s.context)
	rest.Handle(rt, wire.PatchBrief, s.patchBrief)

	rest.HandleStream(stopping, rt, wire.Events, config.Hub, func(c caller) rest.Feed {
		return rest.Feed{Principal: c.Principal, Topic: accountTopic + c.Account}
	})
	return s
}

// caller is a person, and the project that their request picked.
type caller struct {
	auth.Principal
	project string
}

func (caller) Who() api.Who           { return api.Owner }
func (c caller) CredentialID() string { return c.Grant }

func (s *Service) authenticate(r *http.Request, bearer string) (caller, error) {
	principal, err := s.identity.Verify(r.Context(), bearer, auth.Projects)
	return caller{Principal: principal, project: strings.TrimSpace(r.Header.Get(wire.ProjectHeader))}, err
}

// accountTopic is followed by an account's id.
const accountTopic = "projects:"

func tellMembers(ctx context.Context, db postgres.DB, project string) error {
	_, err := db.Exec(ctx, `SELECT `+postgres.AnnounceSQL("'"+accountTopic+"' || account_id", wire.EventProject, "project_id")+`
		FROM members WHERE project_id = $1`, project)
	return err
}
