package web

import (
	"errors"
	"net/http"
	"time"

	"github.com/meshdeck/meshdeck/store"
)

const sessionCookie = "session"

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
