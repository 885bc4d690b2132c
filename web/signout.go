package web

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views/ui"
)

// leftCookie marks a browser that has signed out. A provider elsewhere may still know it, and would sign it straight back in.
const leftCookie = "left"

// signOut ends at this installation's own sign-out, if it has one: were that still to know the browser, the next page would sign it back in.
func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	login, err := s.config.Store.Login(ctx, s.sessions.GetString(ctx, loginKey))
	if err != nil && !errors.Is(err, store.ErrSignedOut) {
		return err
	}
	own := !s.allElsewhere()
	for _, g := range login.Grants {
		if g.Issuer == s.config.Site.Origin {
			own, err = true, s.revoke(ctx, g, callTimeout)
			if err != nil && !errors.Is(err, store.ErrSignedOut) {
				return err
			}
		} else if err := s.revoke(ctx, g, asideTimeout); err != nil {
			// Another host's trouble must not keep anyone signed in. The only copy of the tokens goes with the login.
			s.config.Log.Warn("cannot revoke a grant", "issuer", g.Issuer, "error", err)
		}
	}
	next, status := SignedOutPath, http.StatusSeeOther
	if own {
		p, err := s.provider(ctx, s.config.Site.Origin)
		if err != nil {
			return err
		}
		next, status = p.LogOut, http.StatusTemporaryRedirect
	}
	if err := s.endSession(ctx); err != nil {
		return err
	}
	http.SetCookie(w, s.config.Site.Cookie(sessionCookie, "", -time.Second))
	if s.messaging.Elsewhere || s.projects.Elsewhere {
		http.SetCookie(w, s.config.Site.Cookie(leftCookie, "1", store.LoginLife))
	}
	http.Redirect(w, r, next, status)
	return nil
}

func (s *Server) allElsewhere() bool {
	for _, one := range s.services() {
		if !one.Elsewhere {
			return false
		}
	}
	return true
}

func (s *Server) revoke(ctx context.Context, g store.Grant, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p, client, err := s.holder(ctx, g)
	if err != nil {
		return err
	}
	return p.revoke(ctx, client, g.Tokens)
}

func (s *Server) signedOut(w http.ResponseWriter, r *http.Request) error {
	s.doorway(w, r, http.StatusOK, "You are signed out", ui.Explanation("Your agents carry on without you.", "Sign in", StartPath))
	return nil
}
