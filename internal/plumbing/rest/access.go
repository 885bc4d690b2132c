package rest

import (
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
)

// identify is Identify for one call, which may take no credential.
func (rt *Router[C]) identify(r *http.Request, spec api.Spec) (C, error) {
	if spec.Who&api.Nobody != 0 {
		var nobody C
		return nobody, share.Admit(r.Context())
	}
	return rt.Identify(r)
}

// Identify finds who is behind a request's bearer, unless their share is used up. Failures count against the address.
func (rt *Router[C]) Identify(r *http.Request) (C, error) {
	if err := share.Admit(r.Context()); err != nil {
		var nobody C
		return nobody, err
	}
	caller, err := rt.authenticateBearer(r)
	if api.HasStatus(err, http.StatusUnauthorized) {
		if limited := rt.byAddress.Take(guard.Address(r.Context())); limited != nil {
			return caller, limited
		}
	}
	if err != nil {
		return caller, err
	}
	who, _ := caller.Credential()
	share.Attribute(r.Context(), caller.Actor().Account, who)
	return caller, nil
}

func (rt *Router[C]) authenticateBearer(r *http.Request) (C, error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		var nobody C
		noCredential := api.Code{Name: rt.Dialect.NoCredential, Status: http.StatusUnauthorized}
		return nobody, noCredential.New("Sign in, or send a token or a secret in the header `Authorization: Bearer …`.")
	}
	return rt.authenticate(r, words[1])
}

// authorize checks that the caller's kind of credential may make the call, and spends from its rate limit.
func (rt *Router[C]) authorize(ctx context.Context, caller C, spec api.Spec) error {
	if spec.Who&api.Nobody != 0 {
		return rt.byCredential.Take("nobody at " + guard.Address(ctx))
	}
	who, id := caller.Credential()
	if spec.Who == api.Browser && who&api.Browser == 0 {
		return api.Errorf(http.StatusForbidden, "Only a person who is signed in to the dashboard may call %s.", spec.Name)
	}
	if spec.Who&who == 0 {
		return api.Errorf(http.StatusForbidden,
			"This credential may not call %s. Its owner can, in the dashboard or with a personal token.", spec.Name)
	}
	return rt.byCredential.Take(id)
}
