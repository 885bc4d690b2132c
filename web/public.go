package web

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
	"github.com/meshdeck/meshdeck/web/remote"
)

// publicPage shows a public agent, account or channel. It asks with no credential, so it can show nothing private.
func (s *Server) publicPage(w http.ResponseWriter, r *http.Request) error {
	if err := s.byAddress.Take(guard.Address(r.Context())); err != nil {
		return err
	}
	handle, isHandle := strings.CutPrefix(r.URL.Path, "/@")
	if !isHandle {
		handle = "#" + r.PathValue("name")
	}
	nobody := api.Client{URL: s.messaging.URL, Credential: api.Token(""), Transport: s.config.Transport, Timeout: callTimeout}
	if s.messaging.URL == "" {
		nobody.Adapter = remote.Absent{}
	} else if s.messaging.Elsewhere {
		nobody = s.messaging.remote.Anonymous(nobody)
	}
	found, err := messaging.Lookup.Do(r.Context(), nobody, messaging.LookupRequest{Handle: strings.TrimRight(handle, "/")})
	switch {
	case remote.IsMissing(err), remote.ErrLacking.Is(err):
		s.doorway(w, r, http.StatusNotFound, "Not found", ui.Explanation("Nothing public has this name.", "Go to Meshdeck", string(views.Overview)))
	case err != nil:
		return err
	default:
		s.doorway(w, r, http.StatusOK, found.Handle, views.PublicPage(found, s.config.Site.Origin))
	}
	return nil
}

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

func (s *Server) doorway(w http.ResponseWriter, r *http.Request, status int, title string, body templ.Component) {
	render.Page(w, r, status, ui.StandalonePage(title, render.Theme(s.config.Site, r), body))
}
