// Package rest serves declared calls over HTTP: it authenticates, checks who may
// call, decodes, limits and answers in the protocol's dialect. It holds no rule of any service.
package rest

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/limit"
)

// Caller is whoever a service found behind a bearer.
type Caller interface {
	// Who is the kind of credential.
	Who() api.Who
	// CredentialID names the grant or key, for rate limits.
	CredentialID() string
}

// Router serves one service's calls.
type Router[C Caller] struct {
	dialect      *api.Dialect
	authenticate func(r *http.Request, bearer string) (C, error)
	byCredential *limit.Limiter
	byAddress    *limit.Limiter
	log          *slog.Logger
	// routes is keyed by path, then method.
	routes map[string]map[string]http.HandlerFunc
	specs  []api.Spec
}

// NewRouter returns a router with no calls.
func NewRouter[C Caller](dialect *api.Dialect, authenticate func(*http.Request, string) (C, error), rates limit.Rates, log *slog.Logger) *Router[C] {
	return &Router[C]{
		dialect: dialect, authenticate: authenticate, log: log,
		byCredential: limit.New(rates.Credential), byAddress: limit.New(rates.Address),
		routes: map[string]map[string]http.HandlerFunc{},
	}
}

// Specs lists every call that is served.
func (rt *Router[C]) Specs() []api.Spec { return rt.specs }

// Handle serves a call with its implementation.
func Handle[C Caller, In, Out any](rt *Router[C], call api.Call[In, Out], do func(context.Context, C, In) (Out, error)) {
	rt.add(call.Spec, func(w http.ResponseWriter, r *http.Request, caller C) error {
		var in In
		if err := decode(r.Body, &in); err != nil {
			return err
		}
		out, err := do(r.Context(), caller, in)
		if err != nil {
			return err
		}
		if rt.dialect.Enveloped {
			return WriteJSON(w, http.StatusOK, api.Envelope[Out]{Data: out})
		}
		return WriteJSON(w, http.StatusOK, out)
	})
}

func (rt *Router[C]) add(spec api.Spec, serve func(http.ResponseWriter, *http.Request, C) error) {
	rt.specs = append(rt.specs, spec)
	if rt.routes[spec.Path] == nil {
		rt.routes[spec.Path] = map[string]http.HandlerFunc{}
	}
	rt.routes[spec.Path][spec.Method] = func(w http.ResponseWriter, r *http.Request) {
		caller, err := rt.admit(r, spec)
		if err == nil {
			err = serve(w, r, caller)
		}
		if err != nil {
			rt.refuse(w, r, err)
		}
	}
}

func (rt *Router[C]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	methods, known := rt.routes[r.URL.Path]
	if !known {
		rt.refuse(w, r, api.Errorf(http.StatusNotFound, "There is no such call. Check the path's spelling."))
		return
	}
	serve, allowed := methods[r.Method]
	if !allowed {
		for method := range methods {
			w.Header().Add("Allow", method)
		}
		rt.refuse(w, r, api.Errorf(http.StatusMethodNotAllowed, "This call takes %s.", strings.Join(w.Header().Values("Allow"), " or ")))
		return
	}
	serve(w, r)
}

func (rt *Router[C]) admit(r *http.Request, spec api.Spec) (C, error) {
	caller, err := rt.identify(r)
	if api.HasStatus(err, http.StatusUnauthorized) {
		return caller, cmp.Or(rt.byAddress.Take(guard.Address(r.Context())), err)
	}
	if err != nil {
		return caller, err
	}
	if spec.Who&caller.Who() == 0 {
		return caller, api.Errorf(http.StatusForbidden, "This credential may not call %s. Use the owner's personal token.", spec.Name)
	}
	return caller, rt.byCredential.Take(caller.CredentialID())
}

func (rt *Router[C]) identify(r *http.Request) (nobody C, _ error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return nobody, api.Code{Name: rt.dialect.NoCredential, Status: http.StatusUnauthorized}.
			New("Send a token or a secret in the header `Authorization: Bearer …`.")
	}
	return rt.authenticate(r, words[1])
}

func (rt *Router[C]) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := *api.AsError(err)
	if r.Context().Err() != nil {
		refusal = *api.Errorf(http.StatusServiceUnavailable, "The service is stopping. Check whether the call took effect, then try again.")
	} else if refusal.Status >= http.StatusInternalServerError {
		rt.log.Error("call failed", "path", r.URL.Path, "error", err)
	}
	refusal.Code = cmp.Or(refusal.Code, rt.dialect.Codes[refusal.Status], rt.dialect.Codes[http.StatusInternalServerError])
	refusal.SetRetryAfter(w.Header())
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if err := WriteJSON(w, refusal.Status, rt.dialect.EncodeError(&refusal)); err != nil {
		rt.log.Error("cannot encode a refusal", "error", err)
	}
}
