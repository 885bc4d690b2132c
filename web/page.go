package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

func (v *visit) show(handler handlers.Page) {
	ctx := v.r.Context()
	r := v.request(ctx)
	page, err := v.load(ctx, handler, r)
	switch {
	case err == nil:
		v.present(r, page, http.StatusOK)
	case v.scripted() || errors.Is(err, store.ErrSignedOut):
		v.turnAway(err)
	default:
		refusal := v.explain(v.r, err)
		refusal.SetRetryAfter(v.w.Header())
		v.present(r, v.problemPage(refusal), refusal.Status)
	}
}

// present answers with a page: whole, or as a patch if the page's script asked.
func (v *visit) present(r *handlers.Request, page views.Page, status int) {
	if v.scripted() {
		switch {
		case v.typing():
			v.refresh(page)
		case v.inDialog():
			v.answer("dialog-body", views.Dialog(page), signals{Done: r.Refusal == nil && v.r.Method == http.MethodPost})
		default:
			v.answer("content", views.Content(v.frame(r, page), page), signals{Done: r.Refusal == nil})
		}
		return
	}
	frame := v.frame(r, page)
	frame.Toast = v.sessions.PopString(v.r.Context(), toastKey)
	v.saveSession(v.r.Context())
	render.Page(v.w, v.r.WithContext(v.rendering()), status, views.Shell(frame, page))
}

// refresh patches a page's regions once, for one that follows what is being typed.
func (v *visit) refresh(page views.Page) {
	regions, _ := ui.Regions(v.rendering(), page.Body)
	p := v.patcher()
	for _, region := range regions {
		_ = p.patch(region)
	}
}

// answer patches one element, and then says what else happened.
func (v *visit) answer(id string, component templ.Component, then signals) {
	region, err := v.region(id, component)
	if err != nil {
		v.turnAway(err)
		return
	}
	if p := v.patcher(); p.patch(region) == nil {
		_ = p.signal(then)
	}
}

func (v *visit) region(id string, component templ.Component) (ui.Region, error) {
	var html strings.Builder
	err := component.Render(v.rendering(), &html)
	return ui.Region{ID: id, HTML: html.String()}, err
}

// problemPage says why a page cannot be shown, so that trouble never looks like an empty list. Its stream brings the page once it can be.
func (v *visit) problemPage(refusal *api.Error) views.Page {
	page := views.Page{Title: "That did not work", Shape: strconv.Itoa(refusal.Status)}
	icon, text := ui.IconAlert, refusal.Message
	switch {
	case v.r.Pattern == anyPath:
		page = views.Page{Title: "Not found", Stream: "/"}
		icon = ui.IconSearch
	case refusal.Status == http.StatusNotFound:
		page.Title, icon = "Not found", ui.IconSearch
		text = "There is nothing of yours at this address. It may have been mistyped or deleted, or your access to it may have ended."
	case refusal.Status >= http.StatusTooManyRequests:
		page.Title, icon, text = "This page is unavailable", ui.IconOffline, text+" The page will load by itself as soon as it can."
	}
	page.Body = views.Problem(icon, page.Title, text)
	return page
}

// lostPage takes the place of one that was open when the person's access to it ended.
func (v *visit) lostPage(refusal *api.Error) views.Page {
	page := v.problemPage(refusal)
	text := refusal.Message
	if refusal.Status == http.StatusNotFound {
		text = "What this page showed has been deleted, or your account no longer has access to it."
	}
	page.Body = views.Problem(ui.IconBlock, "No longer available", text)
	return page
}

func notFound(context.Context, *handlers.Request) (views.Page, error) {
	return views.Page{}, api.Errorf(http.StatusNotFound, "There is no page at this address. It may have been mistyped.")
}

// sidebarOnly is what is live on a page that has nothing else to follow.
func sidebarOnly(_ context.Context, r *handlers.Request) (views.Page, error) {
	_, err := r.Summary()
	return views.Page{Section: views.Section(r.Query.Get("section")), Body: templ.NopComponent}, err
}

func sidebarStream(section views.Section) string {
	return livePrefix + views.WithQuery("/", url.Values{"section": {string(section)}})
}

// explain words an error for the person, and logs what they cannot mend.
func (s *Server) explain(r *http.Request, err error) *api.Error {
	refusal := api.AsError(err)
	if refusal.Cause != nil && r.Context().Err() == nil {
		s.config.Log.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "error", refusal.Cause)
	}
	return ui.ForPeople(refusal)
}
