package web

import (
	"context"
	"net/http"
	"time"

	"github.com/alexedwards/scs/v2"

	"github.com/meshdeck/meshdeck/store"
)

const sessionCookie = "session"

// What a session holds.
const (
	loginKey = "login"
	toastKey = "toast"
)

func newSessions(config Config) *scs.SessionManager {
	// scs.New would start an in-memory store that nothing can stop.
	return &scs.SessionManager{Store: config.Store.Sessions(), Codec: scs.GobCodec{}, Lifetime: store.LoginLife, HashTokenInStore: true}
}

// loadSession and saveSession stand in for the manager's middleware, which would set its
// cookie after a stream has already flushed its headers.
func (s *Server) loadSession(r *http.Request) (*http.Request, error) {
	ctx, err := s.sessions.Load(r.Context(), s.config.Site.ReadCookie(r, sessionCookie))
	if err != nil {
		return r, err
	}
	return r.WithContext(ctx), nil
}

// saveSession stores a changed session. Its token changes only at sign-in, so only then is the cookie set.
func (s *Server) saveSession(ctx context.Context) {
	if s.sessions.Status(ctx) == scs.Modified {
		if _, _, err := s.sessions.Commit(ctx); err != nil && ctx.Err() == nil {
			s.config.Log.Warn("cannot save a session", "error", err)
		}
	}
}

// beginSession gives the browser a new session id, so that one planted before the sign-in is worth nothing.
func (s *Server) beginSession(ctx context.Context, w http.ResponseWriter, login string) error {
	if err := s.sessions.Destroy(ctx); err != nil {
		return err
	}
	s.sessions.Put(ctx, loginKey, login)
	token, expiry, err := s.sessions.Commit(ctx)
	if err == nil {
		http.SetCookie(w, s.config.Site.Cookie(sessionCookie, token, time.Until(expiry)))
	}
	return err
}

func (s *Server) endSession(ctx context.Context) error {
	if err := s.config.Store.EndLogin(ctx, s.sessions.GetString(ctx, loginKey)); err != nil {
		return err
	}
	return s.sessions.Destroy(ctx)
}
