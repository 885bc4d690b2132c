// Package rest serves declared calls: it authenticates, checks who may call, decodes, limits,
// audits and answers in the protocol's dialect. It holds no rule of any service.
package rest

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/audit"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/disk"
	"github.com/meshdeck/meshdeck/internal/plumbing/fanout"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// Caller is whoever a service found behind a bearer. Its zero value stands for nobody.
type Caller interface {
	// Credential is the kind of credential, and an id of its grant or key for rate limits.
	Credential() (who api.Who, id string)
	TokenScope() auth.Scope
	// Actor is how the audit log names the caller.
	Actor() audit.Actor
}

// Config is what every service needs.
type Config struct {
	Site guard.Site
	// Version is the program's.
	Version string
	// DB is the service's own schema.
	DB       *pgxpool.Pool
	Hub      *fanout.Hub
	Identity auth.Verifier
	Rates    limit.Rates
	Log      *slog.Logger
	// Disk holds the database, or is nil if that is elsewhere.
	Disk *disk.Disk
	// Screen, if set, may refuse a call for what its arguments hold.
	Screen func(ctx context.Context, by audit.Actor, call api.Spec, in any) error
}

// Router serves one service's calls.
type Router[C Caller] struct {
	Config
	Dialect *api.Dialect
	// Postscript, if set, gives what PostscriptFor returns: a value of the type of the dialect's Postscript.
	Postscript func(ctx context.Context, caller C, refusal error) any

	authenticate func(r *http.Request, bearer string) (C, error)
	byCredential *limit.Limiter
	byAddress    *limit.Limiter
	fileTurns    share.Turns
	// prefix is the path above every call.
	prefix string
	mux    *http.ServeMux

	operations []*Operation[C]
}

// NewRouter returns a router for the calls under prefix, and their OpenAPI document.
func NewRouter[C Caller](
	config Config,
	dialect *api.Dialect,
	prefix string,
	authenticate func(r *http.Request, bearer string) (C, error),
) *Router[C] {
	rt := &Router[C]{
		Config:       config,
		Dialect:      dialect,
		authenticate: authenticate,
		byCredential: limit.New(config.Rates.Credential),
		byAddress:    limit.New(config.Rates.Address),
		prefix:       prefix,
		mux:          http.NewServeMux(),
	}
	rt.mux.HandleFunc("GET "+prefix+"openapi.json", rt.serveOpenAPI)
	rt.mux.HandleFunc("/", rt.noSuchCall)
	return rt
}

// Specs lists every call that is served.
func (rt *Router[C]) Specs() []api.Spec {
	var specs []api.Spec
	for _, op := range rt.operations {
		specs = append(specs, op.Spec)
	}
	return specs
}

// add routes a call to serve, which is reached only by a caller who may make it.
func (rt *Router[C]) add(op *Operation[C], serve func(http.ResponseWriter, *http.Request, C) error) {
	rt.operations = append(rt.operations, op)
	resource := strings.TrimSuffix(rt.prefix, "/")
	checkAndServe := func(w http.ResponseWriter, r *http.Request, caller C) error {
		if err := rt.authorize(r.Context(), caller, op.Spec); err != nil {
			return err
		}
		return serve(w, r, caller)
	}
	rt.mux.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) {
		caller, err := rt.identify(r, op.Spec)
		if err != nil {
			rt.Refuse(w, r, resource, err)
			return
		}
		if err := checkAndServe(w, r, caller); err != nil {
			rt.refuse(w, r, resource, err, rt.PostscriptFor(r.Context(), caller, err))
		}
	})
}

func (rt *Router[C]) ServeHTTP(w http.ResponseWriter, r *http.Request) { rt.mux.ServeHTTP(w, r) }

func (rt *Router[C]) noSuchCall(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodPut, http.MethodDelete} {
		if _, pattern := rt.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	refusal := api.Errorf(http.StatusNotFound, "There is no such call. %sopenapi.json lists them all.", rt.prefix)
	if allowed != nil {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		refusal = api.Errorf(http.StatusMethodNotAllowed, "This call takes %s.", strings.Join(allowed, " or "))
	}
	rt.Refuse(w, r, "", refusal)
}
