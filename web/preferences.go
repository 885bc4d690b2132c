package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/internal/plumbing/zone"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	zoneCookie     = "zone"
	preferenceLife = 365 * 24 * time.Hour
)

// now is the current time in the reader's zone.
func (u *userRequest) now() time.Time {
	location, err := zone.Find("", cmp.Or(u.zone, u.config.Site.ReadCookie(u.r, zoneCookie)))
	if err != nil {
		location = time.UTC
	}
	return time.Now().In(location)
}

func (s *Server) setZone(w http.ResponseWriter, r *http.Request) error {
	name := r.PostForm.Get("zone")
	if _, err := zone.Find("zone", name); err != nil {
		return err
	}
	http.SetCookie(w, s.config.Site.Cookie(zoneCookie, name, preferenceLife))
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) setTheme(w http.ResponseWriter, r *http.Request) error {
	http.SetCookie(w, s.config.Site.Cookie(render.ThemeCookie, string(ui.ParseTheme(r.PostForm.Get("theme"))), preferenceLife))
	http.Redirect(w, r, s.referrer(r), http.StatusSeeOther)
	return nil
}

// referrer is the page that a request came from.
func (s *Server) referrer(r *http.Request) string {
	return guard.LocalPath(strings.TrimPrefix(r.Referer(), s.config.Site.Origin), string(views.Overview))
}
