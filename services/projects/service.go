// Package projects implements the Mesh protocol on PostgreSQL: projects and their briefs.
package projects

import (
	"context"
	"embed"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	wire "github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/audit"
	"github.com/meshdeck/meshdeck/internal/auth"
	"github.com/meshdeck/meshdeck/internal/postgres"
	"github.com/meshdeck/meshdeck/internal/rest"
)

//go:embed migrations
var migrations embed.FS

// Schema is the service's own tables.
var Schema = postgres.Schema{Name: "projects", Migrations: migrations, MaxConns: 6}

// Service answers the calls under wire.Prefix.
type Service struct {
	*rest.Router[caller]
	db       *pgxpool.Pool
	identity auth.Verifier
}

// New returns the service. Its streams end when stopping is done.
func New(stopping context.Context, config rest.Config) *Service {
	s := &Service{db: config.DB, identity: config.Identity}
	rt := rest.NewRouter(config, wire.Dialect, wire.Prefix, s.authenticate)
	s.Router = rt

	rest.Handle(rt, wire.List, s.list)
	rest.Handle(rt, wire.Create, s.create)
	rest.Handle(rt, wire.GetContext, s.context)
	rest.Handle(rt, wire.PatchBrief, s.patchBrief)

	rest.Handle(rt, wire.Audit, func(ctx context.Context, c caller, in api.AuditRequest) (api.AuditLog, error) {
		return audit.Read(ctx, s.db, c.Account, in)
	})

	rest.HandleStream(stopping, rt, wire.Events, func(c caller) rest.Feed {
		return rest.Feed{Principal: c.Principal, Topic: accountTopic + c.Account}
	})
	return s
}

// caller is a person, and the project that their request picked.
type caller struct {
	auth.Principal
	project string
}

func (c caller) Credential() (api.Who, string) { return c.Who, c.Grant }
func (c caller) Actor() audit.Actor            { return audit.Actor{Account: c.Account, Who: c.Login, App: c.App} }

// Mount adds the service's routes.
func (s *Service) Mount(mux *http.ServeMux) { mux.Handle(wire.Prefix, s.Router) }

// Run does the service's timed work until ctx ends.
func (s *Service) Run(ctx context.Context) { <-ctx.Done() }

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
