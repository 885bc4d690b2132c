package web

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// publicHandler serves an address that needs no sign-in.
type publicHandler func(http.ResponseWriter, *http.Request) error

// public gives a handler its form. A failure gets a page that explains, and never a redirect that could loop.
func (s *Server) public(handle publicHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := parseForm(r); err != nil {
			s.writePublicError(w, r, err)
			return
		}
		if err := handle(w, r); err != nil {
			s.writePublicError(w, r, err)
		}
	})
}

func (s *Server) writePublicError(w http.ResponseWriter, r *http.Request, err error) {
	refusal := s.explain(r, err)
	s.writeStandalonePage(w, r, refusal.Status, "That did not work", explainWithHomeLink(refusal.Message))
}

func explainWithHomeLink(text string) templ.Component {
	return ui.Explanation(text, "Go to Meshdeck", string(views.Overview))
}

// writeStandalonePage answers with a page that has no sidebar and no stream.
func (s *Server) writeStandalonePage(w http.ResponseWriter, r *http.Request, status int, title string, body templ.Component) {
	render.Page(w, r, status, ui.StandalonePage(title, render.Theme(s.config.Site, r), body))
}
