package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// explain words an error for the person, and logs what they cannot mend.
func (s *Server) explain(r *http.Request, err error) *api.Error {
	refusal := api.AsError(err)
	if refusal.Cause != nil && r.Context().Err() == nil {
		s.config.Log.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "error", refusal.Cause)
	}
	return ui.ForPeople(refusal)
}

// writeError answers a request that has no page to be shown in: with a way to sign in, or with why not.
func (u *userRequest) writeError(err error) {
	refusal := u.explain(u.r, err)
	refusal.SetRetryAfter(u.w.Header())
	signedOut := errors.Is(err, store.ErrSignedOut)
	// A password is never written into a page.
	canResend := len(u.r.PostForm) > 0 && !u.r.PostForm.Has("password")
	writePage := func(title string, body templ.Component) { u.writeStandalonePage(u.w, u.r, refusal.Status, title, body) }

	switch {
	case u.scripted() && signedOut:
		_ = u.patcher().signal(signals{State: stateSignedOut, Problem: "Not done, since you are signed out."})
	case u.scripted():
		_ = u.patcher().signal(signals{Problem: ui.Plain(refusal.Message)})
	case canResend && signedOut:
		writePage("Not done yet", views.ResendForm(refusal.Message, StartPath, u.r.URL.RequestURI(), u.r.PostForm))
	case canResend && api.IsOutage(refusal):
		writePage("Not done yet", views.ResendForm(refusal.Message, "", u.r.URL.RequestURI(), u.r.PostForm))
	case signedOut && u.r.Method == http.MethodGet:
		http.Redirect(u.w, u.r, signInPath(u.address()), http.StatusFound)
	case signedOut:
		writePage("Not done", ui.Explanation(refusal.Message, "Sign in", signInPath(u.referrer(u.r))))
	default:
		writePage("That did not work", ui.Explanation(refusal.Message, "Go back", u.referrer(u.r)))
	}
}

// problemPage says why a page cannot be shown, so that a failure never looks like an empty list.
// Its stream brings the page once it can be.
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
	case api.IsOutage(refusal):
		page.Title, icon = "This page is unavailable", ui.IconOffline
		text += " The page will load by itself as soon as it can."
	}
	page.Body = views.Problem(icon, page.Title, text)
	return page
}

// accessEndedPage takes the place of one that was open when the person's access to it ended.
func (u *userRequest) accessEndedPage(refusal *api.Error) views.Page {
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
