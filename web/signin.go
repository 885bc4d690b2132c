package web

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/a-h/templ"
	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/render"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

var (
	errSignInFailed = api.Errorf(http.StatusBadRequest, "That sign-in could not be completed. Try again.")
	errNoAttempt    = api.Errorf(http.StatusBadRequest,
		"That sign-in took too long, was finished in another tab, or this browser blocks cookies. Allow cookies for this site, then try again.")
)

// public serves an address that needs no sign-in. A failure gets a page that explains, and never a redirect that could loop.
func (s *Server) public(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, err := s.loadSession(r)
		if err = cmp.Or(err, guard.ParseForm(r)); err == nil {
			err = handle(w, r)
		}
		if err != nil {
			refusal := s.explain(r, err)
			s.doorway(w, r, refusal.Status, "That did not work", ui.Explanation(refusal.Message, "Go to Meshdeck", string(views.Overview)))
		}
	})
}

func signInPath(next string) string { return views.WithQuery(StartPath, url.Values{"next": {next}}) }

func (s *Server) startSignIn(w http.ResponseWriter, r *http.Request) error {
	e, err := s.provider.discover(r.Context())
	if err != nil {
		return err
	}
	a, err := s.attempts.begin(w, r, r.Form.Get("next"))
	if err != nil {
		return err
	}
	http.Redirect(w, r, e.AuthCodeURL(a.state, oidc.Nonce(a.nonce), oauth2.S256ChallengeOption(a.verifier)), http.StatusFound)
	return nil
}

func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	a, err := s.attempts.take(w, r)
	switch {
	case err != nil:
		return err
	case a.state == "":
		return errNoAttempt
	// State stops a sign-in that another site began, and iss a code from another provider.
	case subtle.ConstantTimeCompare([]byte(a.state), []byte(r.Form.Get("state"))) != 1, r.Form.Get("iss") != s.config.Issuer, r.Form.Has("error"):
		return errSignInFailed
	}
	account, tokens, err := s.provider.exchange(r.Context(), r.Form.Get("code"), a)
	if err != nil {
		return err
	}
	login, err := s.config.Store.CreateLogin(r.Context(), account, tokens)
	if err == nil {
		err = s.beginSession(r.Context(), w, login)
	}
	if err == nil {
		http.Redirect(w, r, cmp.Or(a.next, string(views.Overview)), http.StatusFound)
	}
	return err
}

// signOut ends at the provider's own sign-out: were the provider still to know this browser, the next page would sign it back in.
func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	e, err := s.provider.discover(ctx)
	if err != nil {
		return err
	}
	login, err := s.config.Store.Login(ctx, s.sessions.GetString(ctx, loginKey))
	if err == nil {
		err = s.provider.revoke(ctx, login.Tokens)
	}
	if err != nil && !errors.Is(err, store.ErrSignedOut) {
		return err
	}
	if err := s.endSession(ctx); err != nil {
		return err
	}
	http.SetCookie(w, s.config.Site.Cookie(sessionCookie, "", -time.Second))
	http.Redirect(w, r, e.logOut, http.StatusTemporaryRedirect)
	return nil
}

func (s *Server) signedOut(w http.ResponseWriter, r *http.Request) error {
	s.doorway(w, r, http.StatusOK, "You are signed out", ui.Explanation("Your agents carry on without you.", "Sign in", StartPath))
	return nil
}

func (s *Server) doorway(w http.ResponseWriter, r *http.Request, status int, title string, body templ.Component) {
	render.Page(w, r, status, ui.Doorway(title, render.Theme(s.config.Site, r), body))
}

// explain words an error for the person, and logs what they cannot mend.
func (s *Server) explain(r *http.Request, err error) *api.Error {
	refusal := api.AsError(err)
	if refusal.Cause != nil && r.Context().Err() == nil {
		s.config.Log.Error("request failed", "route", r.Pattern, "error", refusal.Cause)
	}
	return refusal
}
