package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
)

func signInPath(next string) string { return views.WithQuery(StartPath, url.Values{"next": {next}}) }

// connectPath starts a sign-in to one service.
func connectPath(one *service, next string) string {
	return views.WithQuery(StartPath, url.Values{"service": {one.name}, "next": {next}})
}

// startSignIn sends the browser to the authorization server of the service that the address names. With none
// named it asks first, unless there is only one way in.
func (s *Server) startSignIn(w http.ResponseWriter, r *http.Request) error {
	services, next := s.services(), guard.LocalPath(r.Form.Get("next"), "")
	i := slices.IndexFunc(services, func(one *service) bool { return one.name == r.Form.Get("service") })
	if s.messaging.Elsewhere || s.projects.Elsewhere {
		// Each start makes calls to other hosts.
		if err := s.byAddress.Take(guard.Address(r.Context())); err != nil {
			return err
		}
	}
	// One service that is slow or down must not bar the way in through the other.
	planning, hasOther := r.Context(), i < 0 && len(services) > 1 && services[0].Elsewhere
	if hasOther {
		var cancel context.CancelFunc
		planning, cancel = context.WithTimeout(planning, 2*asideTimeout)
		defer cancel()
	}
	a, err := s.plan(planning, services[max(i, 0)])
	if len(a.Resources) == len(services) {
		services = services[:1]
	}
	if i < 0 && (len(services) > 1 && (err == nil || hasOther) || s.config.Site.ReadCookie(r, leftCookie) != "") {
		var ways []views.ServiceSignIn
		for _, one := range services {
			ways = append(ways, views.ServiceSignIn{Service: one.name, URL: one.URL, Href: connectPath(one, next)})
		}
		s.doorway(w, r, http.StatusOK, "Sign in", views.SignInChoice(ways))
		return nil
	}
	if err != nil {
		return err
	}
	p, err := s.provider(r.Context(), a.Issuer)
	if err == nil {
		a, err = s.attempts.begin(w, r, a, next)
	}
	if err != nil {
		return err
	}
	client := p.as(store.Client{ID: a.ClientID}, a.Redirect)
	client.Scopes = a.Scopes
	http.Redirect(w, r, client.AuthCodeURL(a.State, a.options(oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier))...), http.StatusFound)
	return nil
}
