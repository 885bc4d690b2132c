package web

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
)

const sessionCookie = "session"

// parseForm comes before anything else, so that what was typed can be offered again if the database is down.
func parseForm(r *http.Request) error {
	if bringsLargeFile(r) {
		return nil
	}
	return guard.ParseForm(r)
}

func (s *Server) sessionCookie(r *http.Request) string {
	return s.config.Site.ReadCookie(r, sessionCookie)
}

// session fails with store.ErrSignedOut if the browser has none.
func (s *Server) session(r *http.Request) (store.Session, error) {
	return s.config.Store.Session(r.Context(), s.sessionCookie(r))
}

// sessionIfAny is empty if the browser has none.
func (s *Server) sessionIfAny(r *http.Request) (store.Session, error) {
	session, err := s.session(r)
	if errors.Is(err, store.ErrSignedOut) {
		return store.Session{}, nil
	}
	return session, err
}

func (s *Server) beginSession(w http.ResponseWriter, r *http.Request, login string) error {
	cookie, err := s.config.Store.BeginSession(r.Context(), login, s.sessionCookie(r))
	if err != nil {
		return err
	}
	http.SetCookie(w, s.config.Site.Cookie(sessionCookie, cookie, store.LoginLife))
	return nil
}

func (s *Server) deleteCookie(w http.ResponseWriter, name string) {
	http.SetCookie(w, s.config.Site.Cookie(name, "", -time.Second))
}

// handedToastKey holds a *string: an act's toast, while the page that the act leads to is drawn in the same request.
type handedToastKey struct{}

// takeToast returns the toast that this page is to show, and no later one.
func (u *userRequest) takeToast() string {
	if u.storedToast != "" {
		u.storeToast("")
	}
	handed, ok := u.r.Context().Value(handedToastKey{}).(*string)
	if !ok {
		return u.storedToast
	}
	toast := *handed
	*handed = ""
	return toast
}

// storeToast leaves a toast for the browser's next page. The act is done, so a failure here must not read as the act's.
func (u *userRequest) storeToast(toast string) {
	if err := u.config.Store.SetToast(context.WithoutCancel(u.r.Context()), u.sessionCookie(u.r), toast); err != nil {
		u.config.Log.Warn("cannot save a session", "error", err)
	}
}
