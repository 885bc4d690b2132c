package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
)

// Explain turns any error into a refusal with its code, and logs what the caller cannot mend.
func (rt *Router[C]) Explain(ctx context.Context, err error) *api.Error {
	refusal := *api.AsError(err)
	if refusal.Cause != nil && ctx.Err() == nil {
		rt.Log.ErrorContext(ctx, "call failed", "service", rt.Dialect.Service, "error", refusal.Cause)
	}
	refusal.Code = cmp.Or(refusal.Code, rt.Dialect.Codes[refusal.Status], rt.Dialect.Codes[http.StatusInternalServerError])
	return &refusal
}

// Refuse answers with an error. A 401 says where to sign in for the resource at this path.
func (rt *Router[C]) Refuse(w http.ResponseWriter, r *http.Request, resource string, err error) {
	rt.refuse(w, r, resource, err, nil)
}

func (rt *Router[C]) refuse(w http.ResponseWriter, r *http.Request, resource string, err error, postscript any) {
	refusal := rt.Explain(r.Context(), err)
	refusal.SetRetryAfter(w.Header())
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", rt.challenge(r, resource))
	}
	if err := WriteJSON(w, refusal.Status, withPostscript(rt.Dialect.EncodeError(refusal), postscript)); err != nil {
		rt.Log.ErrorContext(r.Context(), "cannot encode a refusal", "error", err)
	}
}

// challenge names an error only if a credential was sent, as RFC 6750 asks.
func (rt *Router[C]) challenge(r *http.Request, resource string) string {
	// A resource's path may hold an id from the request's, which must not end the quoted text.
	metadata := url.URL{Path: auth.MetadataPrefix + resource}
	challenge := `Bearer resource_metadata="` + rt.Site.OriginOf(r) + metadata.EscapedPath() + `"`
	if scopes := auth.Scopes[auth.Audience(rt.Dialect.Service)]; scopes != nil {
		challenge += `, scope="` + strings.Join(scopes, " ") + `"`
	}
	if r.Header.Get("Authorization") != "" {
		challenge += `, error="invalid_token"`
	}
	return challenge
}
