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

func (u *userRequest) show(handler handlers.Page) {
	ctx := u.r.Context()
	r := u.request(ctx)
	page, err := u.load(ctx, handler, r)
	switch {
	case err == nil:
		u.present(r, page, http.StatusOK)
	case u.scripted() || errors.Is(err, store.ErrSignedOut):
		u.turnAway(err)
	default:
		refusal := u.explain(u.r, err)
		refusal.SetRetryAfter(u.w.Header())
		u.present(r, u.problemPage(refusal), refusal.Status)
	}
}

// present answers with a page: whole, or as a patch if the page's script asked.
func (u *userRequest) present(r *handlers.Request, page views.Page, status int) {
	if u.scripted() {
		switch {
		case u.typing():
			u.refresh(page)
		case u.inDialog():
			u.answer("dialog-body", views.Dialog(page), signals{Done: r.Refusal == nil && u.r.Method == http.MethodPost})
		default:
			u.answer("content", views.Content(u.frame(r, page), page), signals{Done: r.Refusal == nil})
		}
		return
	}
	frame := u.frame(r, page)
	frame.Toast = u.sessions.PopString(u.r.Context(), toastKey)
	u.saveSession(u.r.Context())
	render.Page(u.w, u.r.WithContext(u.rendering()), status, views.Shell(frame, page))
}

// refresh patches a page's regions once, for one that follows what is being typed.
func (u *userRequest) refresh(page views.Page) {
	regions, _ := ui.Regions(u.rendering(), page.Body)
	p := u.patcher()
	for _, region := range regions {
		_ = p.patch(region)
	}
}

// answer patches one element, and then says what else happened.
func (u *userRequest) answer(id string, component templ.Component, then signals) {
	region, err := u.region(id, component)
	if err != nil {
		u.turnAway(err)
		return
	}
	if p := u.patcher(); p.patch(region) == nil {
		_ = p.signal(then)
	}
}

func (u *userRequest) region(id string, component templ.Component) (ui.Region, error) {
	var html strings.Builder
	err := component.Render(u.rendering(), &html)
	return ui.Region{ID: id, HTML: html.String()}, err
}

// problemPage says why a page cannot be shown, so that trouble never looks like an empty list. Its stream brings the page once it can be.
func (u *userRequest) problemPage(refusal *api.Error) views.Page {
	page := views.Page{Title: "That did not work", Shape: strconv.Itoa(refusal.Status)}
	icon, text := ui.IconAlert, refusal.Message
	switch {
	case u.r.Pattern == anyPath:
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
func (u *userRequest) lostPage(refusal *api.Error) views.Page {
	page := u.problemPage(refusal)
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
