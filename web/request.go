package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// userRequest is one request from a signed-in browser.
type userRequest struct {
	*Server
	w       http.ResponseWriter
	r       *http.Request
	account string
	// zone is the one that the account has chosen, if any.
	zone string
	// grant is the one that signed the browser in.
	grant *grant
	// agents reaches the messaging service, and work the projects service.
	messagingConn, projectsConn *connection
}

// private serves an address only to a signed-in browser.
func (s *Server) private(handle func(*userRequest)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, err := s.loadSession(r)
		u := &userRequest{Server: s, w: w, r: r}
		if err = cmp.Or(err, guard.ParseForm(r)); err == nil {
			err = u.signIn()
		}
		if err != nil {
			u.turnAway(err)
			return
		}
		handle(u)
	})
}

func (u *userRequest) signIn() error {
	id := u.sessions.GetString(u.r.Context(), loginKey)
	if id == "" {
		return store.ErrSignedOut
	}
	login, err := u.config.Store.Login(u.r.Context(), id)
	if err != nil {
		return err
	}
	u.account, u.zone = login.Account, login.Zone
	return cmp.Or(u.connect(login), u.byLogin.Take(id))
}

// turnAway answers a request that has no page to be shown in: with a way to sign in, or with why not.
func (u *userRequest) turnAway(err error) {
	refusal := u.explain(u.r, err)
	refusal.SetRetryAfter(u.w.Header())
	signedOut := errors.Is(err, store.ErrSignedOut)
	switch {
	case u.scripted() && signedOut:
		_ = u.patcher().signal(signals{State: stateSignedOut, Problem: "Not done, since you are signed out."})
	case u.scripted():
		_ = u.patcher().signal(signals{Problem: ui.Plain(refusal.Message)})
	// A password is never written into a page.
	case len(u.r.PostForm) > 0 && !u.r.PostForm.Has("password") && (signedOut || refusal.Status >= http.StatusTooManyRequests):
		var signIn string
		if signedOut {
			signIn = StartPath
		}
		u.doorway(u.w, u.r, refusal.Status, "Not done yet", views.ResendForm(refusal.Message, signIn, u.r.URL.RequestURI(), u.r.PostForm))
	case signedOut && u.r.Method == http.MethodGet:
		http.Redirect(u.w, u.r, signInPath(u.address()), http.StatusFound)
	case signedOut:
		u.doorway(u.w, u.r, refusal.Status, "Not done", ui.Explanation(refusal.Message, "Sign in", signInPath(u.referrer(u.r))))
	default:
		u.doorway(u.w, u.r, refusal.Status, "That did not work", ui.Explanation(refusal.Message, "Go back", u.referrer(u.r)))
	}
}

// scripted reports whether the page's script sent the request, and so expects patches.
func (u *userRequest) scripted() bool { return u.r.Header.Get("Datastar-Request") != "" }

// inDialog reports whether the answer is for the page's dialog.
func (u *userRequest) inDialog() bool { return u.r.Header.Get("Meshdeck-Dialog") != "" }

// request prepares one look at the page.
func (u *userRequest) request(ctx context.Context) *handlers.Request {
	r := &handlers.Request{
		Messaging: u.client(u.messagingConn), Projects: u.client(u.projectsConn), Identity: u.identityClient(), Origin: u.origin(u.messagingConn), ProjectsOrigin: u.origin(u.projectsConn),
		Account: u.account, Store: u.config.Store, Now: u.now(), Zone: u.zone, Theme: render.Theme(u.config.Site, u.r),
		Path: strings.TrimPrefix(u.r.URL.EscapedPath(), livePrefix), Query: u.query(), Param: u.r.PathValue, Posted: u.r.PostForm,
	}
	if u.messagingConn.aside {
		r.Origin = r.ProjectsOrigin
	}
	r.Projects.Header = http.Header{projects.PlatformHeader: {"oauth"}}
	r.Summary = sync.OnceValues(func() (messaging.Summary, error) { return messaging.Summarise.Do(ctx, r.Messaging, api.None{}) })
	return r
}

// query is the page's own, without what a script or a stream adds to it.
func (u *userRequest) query() url.Values {
	query := u.r.URL.Query()
	query.Del("datastar")
	query.Del(shapeParam)
	return query
}

// address is the page's own, also when this request is for its stream.
func (u *userRequest) address() string {
	return views.WithQuery(strings.TrimPrefix(u.r.URL.EscapedPath(), livePrefix), u.query())
}

// inBackground reports whether the person goes on typing while this is posted, so that its answer may replace nothing.
func (u *userRequest) inBackground() bool { return u.r.Header.Get("Meshdeck-Background") != "" }

// typing reports whether the request only refreshes a page's regions, to follow what is being typed.
func (u *userRequest) typing() bool { return u.r.Header.Get("Meshdeck-Regions") != "" }

// load runs a page's handler while the sidebar's totals are fetched, if the answer has a sidebar.
func (u *userRequest) load(ctx context.Context, page handlers.Page, r *handlers.Request) (views.Page, error) {
	if !u.inDialog() && !u.typing() {
		go guard.Contain(func() error { _, err := r.Summary(); return err }) //nolint:errcheck // The frame reads the outcome.
	}
	return page.Load(ctx, r)
}

func (u *userRequest) frame(r *handlers.Request, page views.Page) views.Frame {
	frame := views.Frame{
		Account: u.account, Theme: r.Theme, BrowserZone: u.config.Site.ReadCookie(u.r, zoneCookie),
		SignIn: signInPath(u.address()), Stream: streamAddress(cmp.Or(page.Stream, u.address()), page.Shape),
	}
	if page.Dialog {
		frame.Stream = sidebarStream(page.Section)
	}
	if summary, err := r.Summary(); err == nil && u.messagingConn.connected() {
		frame.Summary = &summary
	}
	frame.Note = u.note(page.Section)
	return frame
}

// rendering is the context that components render under.
func (u *userRequest) rendering() context.Context {
	ctx := ui.WithNow(u.r.Context(), u.now())
	if u.messagingConn.Elsewhere || u.projectsConn.Elsewhere || len(u.services()) < 2 {
		return ui.WithOffers(ctx, u.offers)
	}
	return ctx
}
