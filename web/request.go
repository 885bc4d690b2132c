package web

import (
	"context"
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
	"github.com/meshdeck/meshdeck/internal/plumbing/share"
	"github.com/meshdeck/meshdeck/views"
)

// userRequest is one request from a signed-in browser.
type userRequest struct {
	*Server
	w http.ResponseWriter
	r *http.Request

	login   string
	account string
	// zone is the time zone that the account has chosen, if any.
	zone string
	// storedToast is what an earlier request left for this page to say.
	storedToast string

	messagingConn, projectsConn *connection
}

// private serves an address only to a signed-in browser.
func (s *Server) private(handle func(*userRequest)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u := &userRequest{Server: s, w: w, r: r}
		if err := parseForm(r); err != nil {
			u.writeError(err)
			return
		}
		if err := u.authenticate(); err != nil {
			u.writeError(err)
			return
		}
		handle(u)
	})
}

// parseForm comes before anything else, so that what was typed can be offered again if the database is down.
func parseForm(r *http.Request) error {
	if bringsLargeFile(r) {
		return nil
	}
	return guard.ParseForm(r)
}

// authenticate finds the session's login and its connections, and counts the request against its rate limit.
func (u *userRequest) authenticate() error {
	session, err := u.session(u.r)
	if err != nil {
		return err
	}
	u.login, u.account, u.zone, u.storedToast = session.ID, session.Account, session.Zone, session.Toast
	share.Attribute(u.r.Context(), u.account, api.Owner)
	if err := u.connect(session.Login); err != nil {
		return err
	}
	if err := share.Admit(u.r.Context()); err != nil {
		return err
	}
	return u.byLogin.Take(u.login)
}

// scripted reports whether the page's script sent the request, and so expects patches.
func (u *userRequest) scripted() bool { return u.r.Header.Get("Datastar-Request") != "" }

// inDialog reports whether the answer is for the page's dialog.
func (u *userRequest) inDialog() bool { return u.r.Header.Get("Meshdeck-Dialog") != "" }

// inBackground reports whether the person goes on typing while this is posted, so that its answer may replace nothing.
func (u *userRequest) inBackground() bool { return u.r.Header.Get("Meshdeck-Background") != "" }

// regionsOnly reports whether the request only refreshes a page's regions, to follow what is being typed.
func (u *userRequest) regionsOnly() bool { return u.r.Header.Get("Meshdeck-Regions") != "" }

// listHeader has the address of the list that the tab shows, when its script asks for another page.
const listHeader = "Meshdeck-List"

// shownList is that address, or "" if the answer must be whole. A patch replaces the list too.
func (u *userRequest) shownList() string {
	if u.scripted() || u.r.Method != http.MethodGet {
		return ""
	}
	return u.r.Header.Get(listHeader)
}

// listBehind is that address if the script posts a form from a pane.
func (u *userRequest) listBehind() string {
	if u.r.Method != http.MethodPost || !u.scripted() || u.inDialog() {
		return ""
	}
	return u.r.Header.Get(listHeader)
}

// handlerRequest is what a handler is given. A stream takes a new one for each update, since it remembers the summary.
func (u *userRequest) handlerRequest(ctx context.Context) *handlers.Request {
	r := &handlers.Request{
		Messaging:      u.client(u.messagingConn),
		Projects:       u.client(u.projectsConn),
		Identity:       u.identityClient(),
		Origin:         u.publicOrigin(u.messagingConn),
		OwnOrigin:      u.config.Site.Origin,
		ProjectsOrigin: u.publicOrigin(u.projectsConn),
		PluginOrigin:   u.pluginOrigin,
		InDialog:       u.inDialog(),
		ShownList:      u.shownList(),
		ListBehind:     u.listBehind(),
		Offers:         u.offers,

		Account: u.account,
		Store:   u.config.Store,
		Now:     u.now(),
		Zone:    u.zone,
		Theme:   render.Theme(u.config.Site, u.r),

		Path:   u.escapedPagePath(),
		Query:  u.query(),
		From:   func() string { return u.referrer(u.r) },
		Param:  u.r.PathValue,
		Posted: u.r.PostForm,

		FormFile: u.r.FormFile,
	}
	if u.messagingConn.secondary {
		r.Origin = r.ProjectsOrigin
	}
	r.Projects.Header = http.Header{projects.PlatformHeader: {"oauth"}}
	r.Summary = sync.OnceValues(func() (messaging.Summary, error) { return messaging.Summarise.Do(ctx, r.Messaging, api.None{}) })
	return r
}

func (u *userRequest) escapedPagePath() string {
	return strings.TrimPrefix(u.r.URL.EscapedPath(), livePrefix)
}

// query is the page's own, without what a script or a stream adds to it.
func (u *userRequest) query() url.Values {
	query := u.r.URL.Query()
	query.Del("datastar")
	query.Del(shapeParam)
	return query
}

// address is the page's own, also when this request is for its stream.
func (u *userRequest) address() string { return views.WithQuery(u.escapedPagePath(), u.query()) }
