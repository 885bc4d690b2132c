package web

import (
	"net/http"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/guard"
	"github.com/meshdeck/meshdeck/internal/render"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

const (
	zoneCookie     = "zone"
	preferenceLife = 365 * 24 * time.Hour
)

// zones saves parsing a zone's rules for every page.
var zones, _ = lru.New[string, *time.Location](128)

// findZone returns nil for a name that is no zone.
func findZone(name string) *time.Location {
	zone, known := zones.Get(name)
	if !known {
		zone, _ = time.LoadLocation(name)
		zones.Add(name, zone)
	}
	return zone
}

// now is the present in the reader's zone.
func (s *Server) now(r *http.Request) time.Time {
	if zone := findZone(s.config.Site.ReadCookie(r, zoneCookie)); zone != nil {
		return time.Now().In(zone)
	}
	return time.Now().UTC()
}

func (s *Server) setZone(w http.ResponseWriter, r *http.Request) error {
	name := r.PostForm.Get("zone")
	if len(name) > 64 || findZone(name) == nil {
		return api.Invalid("zone", "That is not a time zone.")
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
