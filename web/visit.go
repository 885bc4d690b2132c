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

// visit is one request from a signed-in browser.
type visit struct {
	*Server
	w       http.ResponseWriter
	r       *http.Request
	account string
	// zone is the one that the account has chosen, if any.
	zone string
	// grant is the one that signed the browser in.
	grant *grant
	// agents reaches the messaging service, and work the projects service.
	agents, work *link
}

// private serves an address only to a signed-in browser.
func (s *Server) private(handle func(*visit)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r, err := s.loadSession(r)
		v := &visit{Server: s, w: w, r: r}
		if err = cmp.Or(err, guard.ParseForm(r)); err == nil {
			err = v.signIn()
		}
		if err != nil {
			v.turnAway(err)
			return
		}
		handle(v)
	})
}

func (v *visit) signIn() error {
	id := v.sessions.GetString(v.r.Context(), loginKey)
	if id == "" {
		return store.ErrSignedOut
	}
	login, err := v.config.Store.Login(v.r.Context(), id)
	if err != nil {
		return err
	}
	v.account, v.zone = login.Account, login.Zone
	return cmp.Or(v.connect(login), v.byLogin.Take(id))
}

// turnAway answers a request that has no page to be shown in: with a way to sign in, or with why not.
func (v *visit) turnAway(err error) {
	refusal := v.explain(v.r, err)
	refusal.SetRetryAfter(v.w.Header())
	signedOut := errors.Is(err, store.ErrSignedOut)
	switch {
	case v.scripted() && signedOut:
		_ = v.patcher().signal(signals{State: stateSignedOut, Problem: "Not done, since you are signed out."})
	case v.scripted():
		_ = v.patcher().signal(signals{Problem: ui.Plain(refusal.Message)})
	// A password is never written into a page.
	case len(v.r.PostForm) > 0 && !v.r.PostForm.Has("password") && (signedOut || refusal.Status >= http.StatusTooManyRequests):
		var signIn string
		if signedOut {
			signIn = StartPath
		}
		v.doorway(v.w, v.r, refusal.Status, "Not done yet", views.Resend(refusal.Message, signIn, v.r.URL.RequestURI(), v.r.PostForm))
	case signedOut && v.r.Method == http.MethodGet:
		http.Redirect(v.w, v.r, signInPath(v.address()), http.StatusFound)
	case signedOut:
		v.doorway(v.w, v.r, refusal.Status, "Not done", ui.Explanation(refusal.Message, "Sign in", signInPath(v.referrer(v.r))))
	default:
		v.doorway(v.w, v.r, refusal.Status, "That did not work", ui.Explanation(refusal.Message, "Go back", v.referrer(v.r)))
	}
}

// scripted reports whether the page's script sent the request, and so expects patches.
func (v *visit) scripted() bool { return v.r.Header.Get("Datastar-Request") != "" }

// inDialog reports whether the answer is for the page's dialog.
func (v *visit) inDialog() bool { return v.r.Header.Get("Meshdeck-Dialog") != "" }

// request prepares one look at the page.
func (v *visit) request(ctx context.Context) *handlers.Request {
	r := &handlers.Request{
		Messaging: v.client(v.agents), Projects: v.client(v.work), Identity: v.identityClient(), Origin: v.origin(v.agents), ProjectsOrigin: v.origin(v.work),
		Account: v.account, Store: v.config.Store, Now: v.now(), Zone: v.zone, Theme: render.Theme(v.config.Site, v.r),
		Path: strings.TrimPrefix(v.r.URL.EscapedPath(), livePrefix), Query: v.query(), Param: v.r.PathValue, Posted: v.r.PostForm,
	}
	if v.agents.aside {
		r.Origin = r.ProjectsOrigin
	}
	r.Projects.Header = http.Header{projects.PlatformHeader: {"oauth"}}
	r.Summary = sync.OnceValues(func() (messaging.Summary, error) { return messaging.Summarise.Do(ctx, r.Messaging, api.None{}) })
	return r
}

// query is the page's own, without what a script or a stream adds to it.
func (v *visit) query() url.Values {
	query := v.r.URL.Query()
	query.Del("datastar")
	query.Del(shapeParam)
	return query
}

// address is the page's own, also when this request is for its stream.
func (v *visit) address() string {
	return views.WithQuery(strings.TrimPrefix(v.r.URL.EscapedPath(), livePrefix), v.query())
}

// inBackground reports whether the person goes on typing while this is posted, so that its answer may replace nothing.
func (v *visit) inBackground() bool { return v.r.Header.Get("Meshdeck-Background") != "" }

// typing reports whether the request only refreshes a page's regions, to follow what is being typed.
func (v *visit) typing() bool { return v.r.Header.Get("Meshdeck-Regions") != "" }

// load runs a page's handler while the sidebar's totals are fetched, if the answer has a sidebar.
func (v *visit) load(ctx context.Context, page handlers.Page, r *handlers.Request) (views.Page, error) {
	if !v.inDialog() && !v.typing() {
		go guard.Contain(func() error { _, err := r.Summary(); return err }) //nolint:errcheck // The frame reads the outcome.
	}
	return page.Load(ctx, r)
}

func (v *visit) frame(r *handlers.Request, page views.Page) views.Frame {
	frame := views.Frame{
		Account: v.account, Theme: r.Theme, BrowserZone: v.config.Site.ReadCookie(v.r, zoneCookie),
		SignIn: signInPath(v.address()), Stream: streamAddress(cmp.Or(page.Stream, v.address()), page.Shape),
	}
	if page.Sheet {
		frame.Stream = sidebarStream(page.Section)
	}
	if summary, err := r.Summary(); err == nil && v.agents.connected() {
		frame.Summary = &summary
	}
	frame.Note = v.note(page.Section)
	return frame
}

// rendering is the context that components render under.
func (v *visit) rendering() context.Context {
	ctx := ui.WithNow(v.r.Context(), v.now())
	if v.agents.Elsewhere || v.work.Elsewhere || len(v.services()) < 2 {
		return ui.WithOffers(ctx, v.offers)
	}
	return ctx
}
