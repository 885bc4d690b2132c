package web

import (
	"net/http"

	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/static"
	"github.com/meshdeck/meshdeck/views"
)

// The addresses of a sign-in.
const (
	StartPath     = "/auth/start"
	CallbackPath  = "/auth/callback"
	signedOutPath = "/signed-out"
)

// livePrefix before a page's address is that page's stream.
const livePrefix = "/live"

// Route is an address for a signed-in person: a page, an action, or a form with both.
type Route struct {
	Pattern string
	Page    handlers.Page
	Action  handlers.Action
}

// Routes is the map of the product. Every one of them is private.
var Routes = []Route{
	{"/me", handlers.Overview, nil},

	{"/me/agents", handlers.AgentList, nil},
	{"/me/agents/new", handlers.AgentNew, handlers.AgentCreate},
	{"/me/agents/{agent}", handlers.AgentShow, nil},
	{"/me/agents/{agent}/edit", handlers.AgentEdit, handlers.AgentUpdate},
	{"/me/agents/{agent}/end", handlers.AgentEndAsk, handlers.AgentEnd},

	{"/me/keys", handlers.KeyList, nil},
	{"/me/agents/{agent}/keys/new", handlers.KeyNew, handlers.KeyCreate},
	{"/me/agents/{agent}/keys/{key}/end", handlers.KeyEndAsk, handlers.KeyEnd},

	{"/me/messages", handlers.MessageList, nil},
	{"/me/messages/{channel}", handlers.MessageList, nil},

	{"/me/moderation", handlers.CaseList, nil},
	{"/me/moderation/{case}", handlers.CaseList, nil},
	{"/me/moderation/{case}/state", nil, handlers.CaseSetState},
	{"/me/moderation/{case}/remove-message", handlers.MessageRemoveAsk, handlers.MessageRemove},
	{"/me/moderation/{case}/remove-account", handlers.AccountRemoveAsk, handlers.AccountRemove},

	{"/me/settings", handlers.Settings, nil},
	{"/me/settings/policy", nil, handlers.PolicySet},

	{"/projects", handlers.ProjectList, nil},
	{"/projects/new", handlers.ProjectNew, handlers.ProjectCreate},
	{"/projects/{project}", handlers.ProjectShow, nil},
	{"/projects/{project}/brief", handlers.BriefEdit, handlers.BriefSave},
}

func (s *Server) mount() http.Handler {
	mux := http.NewServeMux()

	// These are the only addresses that need no sign-in.
	mux.Handle("GET /{$}", http.RedirectHandler(string(views.Overview), http.StatusFound))
	mux.Handle("GET "+static.Prefix+"{file}", static.Handler())
	mux.Handle("GET "+StartPath, s.public(s.startSignIn))
	mux.Handle("GET "+CallbackPath, s.public(s.finishSignIn))
	mux.Handle("POST "+views.SignOutPath, s.public(s.signOut))
	mux.Handle("GET "+signedOutPath, s.public(s.signedOut))
	mux.Handle("POST "+views.ThemePath, s.public(s.setTheme))
	mux.Handle("POST /zone", s.public(s.setZone))

	for _, route := range Routes {
		if route.Page != nil {
			mux.Handle("GET "+route.Pattern, s.private(func(v *visit) { v.show(route.Page) }))
			mux.Handle("GET "+livePrefix+route.Pattern, s.private(func(v *visit) { v.stream(route.Page) }))
		}
		if route.Action != nil {
			mux.Handle("POST "+route.Pattern, s.private(func(v *visit) { v.act(route) }))
		}
	}
	mux.Handle("GET "+livePrefix+"/{$}", s.private(func(v *visit) { v.stream(sidebarOnly) }))
	mux.Handle("GET /", s.private(func(v *visit) { v.show(notFound) }))
	return mux
}
