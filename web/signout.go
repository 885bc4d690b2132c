package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views/ui"
)

// signedOutCookie marks a browser that has signed out. A provider elsewhere may still know it, and would sign it straight back in.
const signedOutCookie = "left"

// signOut revokes the login's grants and ends its session.
func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	session, err := s.sessionIfAny(r)
	if err != nil {
		return err
	}
	if err := s.revokeAll(ctx, session.Grants); err != nil {
		return err
	}

	// Were this installation's own identity service still to know the browser, the next page would sign it back in.
	next, status := SignedOutPath, http.StatusSeeOther
	if !s.allElsewhere() || slices.ContainsFunc(session.Grants, s.issuedHere) {
		own, err := s.provider(ctx, s.config.Site.Origin)
		if err != nil {
			return err
		}
		next, status = own.EndSessionEndpoint, http.StatusTemporaryRedirect
	}
	if err := s.config.Store.EndSession(ctx, s.sessionCookie(r)); err != nil {
		return err
	}
	s.deleteCookie(w, sessionCookie)
	if s.anyElsewhere() {
		http.SetCookie(w, s.config.Site.Cookie(signedOutCookie, "1", store.LoginLife))
	}
	http.Redirect(w, r, next, status)
	return nil
}

// issuedHere reports whether a grant is from this installation's own identity service.
func (s *Server) issuedHere(granted store.Grant) bool { return granted.Issuer == s.config.Site.Origin }

// revokeAll fails only if this installation's own grant is left standing.
func (s *Server) revokeAll(ctx context.Context, grants []store.Grant) error {
	for _, granted := range grants {
		if s.issuedHere(granted) {
			if err := s.revoke(ctx, granted, callTimeout); err != nil && !errors.Is(err, store.ErrSignedOut) {
				return err
			}
			continue
		}
		if err := s.revoke(ctx, granted, secondaryTimeout); err != nil {
			// Another host's failure must not keep anyone signed in. The only copy of the tokens goes with the login.
			s.config.Log.Warn("cannot revoke a grant", "issuer", granted.Issuer, "error", err)
		}
	}
	return nil
}

func (s *Server) revoke(ctx context.Context, granted store.Grant, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	provider, client, err := s.providerAndClient(ctx, granted)
	if err != nil {
		return err
	}
	return provider.revoke(ctx, client, granted.Tokens)
}

func (s *Server) signedOut(w http.ResponseWriter, r *http.Request) error {
	body := ui.Explanation("Your agents carry on without you.", "Sign in", StartPath)
	s.writeStandalonePage(w, r, http.StatusOK, "You are signed out", body)
	return nil
}
