package web

import (
	"context"
	"net/http"
	"net/url"

	"github.com/meshdeck/meshdeck/internal/plumbing/render"
)

// navigate sends the browser to another page after an action. A script gets that page with the answer, which saves it a round trip.
func (u *userRequest) navigate(to, toast string) {
	answer := signals{Done: true, Navigate: to}
	hasShownProgress := u.w.Header().Get("Content-Type") != ""
	if u.scripted() && !hasShownProgress {
		withToast := context.WithValue(u.r.Context(), handedToastKey{}, &toast)
		answer.Page = u.renderNextPage(withToast, to)
	}
	// Unless the next page has shown the toast, the session keeps it.
	if toast != "" {
		u.storeToast(toast)
	}

	switch {
	case !u.scripted():
		http.Redirect(u.w, u.r, to, http.StatusSeeOther)
	case answer.Page == "":
		_ = u.patcher().signal(answer)
	default:
		render.Compress(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			compressed := *u
			compressed.w = w
			_ = compressed.patcher().signal(answer)
		})).ServeHTTP(u.w, u.r)
	}
}

// renderNextPage makes the request that the browser would make next, with all of its checks.
// It returns "" for anything but a page, which the browser then asks for itself.
func (u *userRequest) renderNextPage(ctx context.Context, to string) string {
	address, err := url.Parse(to)
	if err != nil {
		return ""
	}
	next := (&http.Request{
		Method: http.MethodGet, URL: address, Host: u.r.Host, RemoteAddr: u.r.RemoteAddr, Body: http.NoBody,
		Header: http.Header{"Cookie": u.r.Header["Cookie"], listHeader: u.r.Header[listHeader]},
	}).WithContext(ctx)
	if _, pattern := u.patterns.Handler(next); pattern == "" {
		return ""
	}
	// A page that failed says so itself, so its status is not needed.
	page := render.Hold(u.Handler, next)
	if page.Header().Get("Location") != "" {
		return ""
	}
	return page.Body.String()
}
