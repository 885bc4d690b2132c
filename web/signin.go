package web

import (
	"context"
	"net/http"
	"net/url"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/views"
)

func signInPath(next string) string { return views.WithQuery(StartPath, url.Values{"next": {next}}) }

// signInLink starts a sign-in to this service alone.
func (svc *service) signInLink(next string) views.ServiceSignIn {
	href := views.WithQuery(StartPath, url.Values{"service": {svc.name}, "next": {next}})
	return views.ServiceSignIn{Service: svc.name, URL: svc.URL, Href: href}
}

// startSignIn sends the browser to the authorization server of the service that the address names.
func (s *Server) startSignIn(w http.ResponseWriter, r *http.Request) error {
	if s.anyElsewhere() {
		// Each start makes calls to other hosts.
		if err := s.byAddress.Take(guard.Address(r.Context())); err != nil {
			return err
		}
	}
	next := guard.LocalPath(r.Form.Get("next"), "")
	named := s.serviceNamed(r.Form.Get("service"))
	if named == nil {
		return s.startAnySignIn(w, r, next)
	}
	planned, err := s.planSignIn(r.Context(), named)
	if err != nil {
		return err
	}
	return s.redirectToProvider(w, r, planned, next)
}

// startAnySignIn asks which service to sign in to, unless one sign-in serves them all.
// After a sign-out it always asks, since a provider elsewhere would sign the browser straight back in.
func (s *Server) startAnySignIn(w http.ResponseWriter, r *http.Request, next string) error {
	services := s.services()
	justSignedOut := s.config.Site.ReadCookie(r, signedOutCookie) != ""
	// One service that is slow or down must not close the way in through the other.
	hasFallback := len(services) > 1 && services[0].Elsewhere
	ctx := r.Context()
	if hasFallback {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*secondaryTimeout)
		defer cancel()
	}

	planned, err := s.planSignIn(ctx, services[0])
	if err != nil && !hasFallback && !justSignedOut {
		return err
	}
	servesAll := len(planned.Resources) == len(services)
	if servesAll && !justSignedOut {
		return s.redirectToProvider(w, r, planned, next)
	}
	if servesAll {
		services = services[:1]
	}
	var links []views.ServiceSignIn
	for _, svc := range services {
		links = append(links, svc.signInLink(next))
	}
	s.writeStandalonePage(w, r, http.StatusOK, "Sign in", views.SignInChoice(links))
	return nil
}

func (s *Server) redirectToProvider(w http.ResponseWriter, r *http.Request, planned attempt, next string) error {
	provider, err := s.provider(r.Context(), planned.Issuer)
	if err != nil {
		return err
	}
	begun, err := s.attempts.begin(w, r, planned, next)
	if err != nil {
		return err
	}
	http.Redirect(w, r, provider.authorizeURL(begun), http.StatusFound)
	return nil
}
