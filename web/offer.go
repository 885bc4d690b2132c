package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/remote"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// needs gives, for each address that a service elsewhere may be unable to serve, a call that it cannot do without.
// Where the nearest call has a stand-in that does not go this far, it is a neighbour that has none.
var needs = map[string]api.Spec{
	"/me/agents/stop":                            messaging.AgentStop.Spec,
	"/me/agents/start":                           messaging.AgentStart.Spec,
	"/me/agents?show=unattended":                 messaging.AgentStop.Spec,
	"/me/keys?show=ended":                        messaging.Audit.Spec,
	"/me/messages/new":                           messaging.Send.Spec,
	"/me/messages/{channel}/block":               messaging.Block.Spec,
	"/me/channels/join":                          messaging.Join.Spec,
	"/me/channels/{room}/invite":                 messaging.Invite.Spec,
	"/me/channels/{room}/members/{member}/leave": messaging.Leave.Spec,
	// Without the members call the other holders of a role are unknown, and would be dropped.
	"/me/channels/{room}/members/{member}/role": messaging.Invite.Spec,
	"/me/settings?preview":                      messaging.PolicyPreview.Spec,
	"/me/settings/password":                     identity.PasswordSet.Spec,
	"/me/settings/token":                        identity.TokenCreate.Spec,
	"/me/settings/revoke/{grant}":               identity.Revoke.Spec,

	"/me/moderation/{case}/take":             messaging.Decisions.Spec,
	"/me/moderation/{case}/note":             messaging.Decisions.Spec,
	"/me/moderation/decisions":               messaging.Decisions.Spec,
	"/me/moderation/decisions.csv":           messaging.Decisions.Spec,
	"/me/moderation/reasons":                 messaging.SavedReasons.Spec,
	"/me/moderation/in/{venue}/{seq}/report": messaging.ReportMessage.Spec,
	"/me/moderation/in/{venue}/{seq}/recent": messaging.RemoveFlood.Spec,
	"/me/removals":                           messaging.AppealRemoval.Spec,
	"/me/removals/{barred}/appeal":           messaging.AppealRemoval.Spec,

	"/projects/new":                                        projects.Create.Spec,
	"/projects/join":                                       projects.Join.Spec,
	"/projects/{project}/ledger":                           projects.Ledger.Spec,
	"/projects/{project}/brief/history":                    projects.Versions.Spec,
	"/projects/{project}/brief/history/{revision}/restore": projects.Versions.Spec,
	"/projects/{project}/tickets/{ticket}?comment":         projects.AddComment.Spec,
	"/projects/{project}/tickets/{ticket}/edit":            projects.EditTicket.Spec,
	"/projects/{project}/tickets/{ticket}/approve":         projects.Review.Spec,
	"/projects/{project}/tickets/{ticket}/send-back":       projects.Review.Spec,
	"/projects/{project}/sprints/{sprint}/edit":            projects.EditSprint.Spec,
	"/projects/{project}/sprints/{sprint}/start":           projects.StartSprint.Spec,
	"/projects/{project}/sprints/{sprint}/close":           projects.CloseSprint.Spec,
	"/projects/{project}/agents":                           projects.Agents.Spec,
	"/projects/{project}/agents/pair":                      projects.Pair.Spec,
	"/projects/{project}/settings":                         projects.Configure.Spec,
	"/projects/{project}/invite":                           projects.Invite.Spec,
}

// needOf finds an address in needs: by its route, and then with each part of its query.
func (s *Server) needOf(address *url.URL) (api.Spec, bool) {
	_, pattern := s.patterns.Handler(&http.Request{URL: &url.URL{Path: address.Path}})
	spec, ok := needs[pattern]
	for part := range strings.SplitSeq(address.RawQuery, "&") {
		if !ok {
			spec, ok = needs[pattern+"?"+part]
		}
	}
	return spec, ok
}

// newPatterns returns a mux that only names the route of an address.
func newPatterns() *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range Routes {
		mux.Handle(route.Pattern, http.NotFoundHandler())
	}
	return mux
}

// sourceOf is the service that a page comes from, or nil for one that shows whatever there is.
func (v *visit) sourceOf(path string) *link {
	switch {
	case strings.HasPrefix(path, string(views.Projects)):
		return v.work
	case strings.HasPrefix(path, string(views.Activity)), path == string(views.Search), path == views.PalettePath, !strings.HasPrefix(path, string(views.Overview)):
		return nil
	}
	return v.agents
}

// lacks reports whether a call is beyond the service that would answer it.
func (v *visit) lacks(spec api.Spec) bool {
	l := v.agents
	switch spec.Dialect {
	case projects.Dialect:
		l = v.work
	case identity.Dialect:
		if l = v.identity(); l == nil || v.signsInHere(l) {
			return l == nil
		}
	}
	return !l.connected() || l.Elsewhere && l.remote.Lacks(l.person(), spec)
}

// offers is false for an address that would only explain why not.
func (v *visit) offers(href string) bool {
	address, err := url.Parse(href)
	if err != nil {
		return true
	}
	if source := v.sourceOf(address.Path); source != nil && source.URL == "" {
		return false
	}
	if address.Path == string(views.Activity) {
		return slices.ContainsFunc([]api.Spec{messaging.Audit.Spec, projects.Audit.Spec, identity.Audit.Spec}, func(log api.Spec) bool { return !v.lacks(log) })
	}
	spec, ok := v.needOf(address)
	return !ok || !v.lacks(spec)
}

// obstacle says why this request's address cannot be served, if it cannot.
func (v *visit) obstacle(ctx context.Context) error {
	source := v.sourceOf(strings.TrimPrefix(v.r.URL.Path, livePrefix))
	switch {
	case source == nil, source.connected() && !v.agents.Elsewhere && !v.work.Elsewhere:
		return nil
	case source.URL == "":
		return remote.ErrLacking.New("This dashboard was set up without a %s service.", source.name)
	case !source.connected():
		return remote.ErrLacking.New("The %s service is not connected. Reload this page to connect it.", source.name)
	}
	address := &url.URL{Path: strings.TrimPrefix(v.r.URL.Path, livePrefix), RawQuery: v.r.URL.RawQuery}
	spec, ok := v.needOf(address)
	if ok && source.Elsewhere {
		if err := source.remote.Learn(ctx, v.client(source), source.person()); err != nil {
			return err
		}
	}
	if ok && v.lacks(spec) {
		return remote.Lacking(source.name)
	}
	return nil
}

// unlessBarred puts obstacle in front of a handler.
func unlessBarred[Out any](v *visit, handle func(context.Context, *handlers.Request) (Out, error)) func(context.Context, *handlers.Request) (Out, error) {
	if handle == nil {
		return nil
	}
	return func(ctx context.Context, r *handlers.Request) (none Out, _ error) {
		if err := v.obstacle(ctx); err != nil {
			return none, err
		}
		return handle(ctx, r)
	}
}

func (v *visit) ifOffered(route Route) Route {
	return Route{Pattern: route.Pattern, Page: unlessBarred(v, route.Page), Action: unlessBarred(v, route.Action), Download: unlessBarred(v, route.Download)}
}

// showOffered shows a page, or in its place the way to connect its service, or why that cannot serve it.
func (v *visit) showOffered(route Route) {
	source := v.sourceOf(v.r.URL.Path)
	if route.Pattern == string(views.Overview) && source.URL == "" {
		http.Redirect(v.w, v.r, string(views.Projects), http.StatusFound)
		return
	}
	v.show(func(ctx context.Context, r *handlers.Request) (views.Page, error) {
		page, err := unlessBarred(v, route.Page)(ctx, r)
		if err == nil || source == nil {
			return page, err
		}
		section := sectionOf(r.Path)
		page = views.Page{Section: section, Sheet: v.inDialog(), Stream: strings.TrimPrefix(sidebarStream(section), livePrefix)}
		switch {
		case source.URL != "" && !source.connected():
			page.Title = "Connect the " + source.name + " service"
			page.Body = views.Unconnected(page.Title, views.Way{Service: source.name, URL: source.URL, Href: connectPath(source.service, v.address())})
		case remote.ErrLacking.Is(err):
			page.Title = "Not available here"
			page.Body = views.Problem(ui.IconInfo, page.Title, api.AsError(err).Message)
		default:
			return page, err
		}
		return page, nil
	})
}

func sectionOf(path string) views.Section {
	segments := strings.Split(path, "/")
	if segments[1] == "me" && len(segments) > 2 {
		return views.Section(strings.Join(segments[:3], "/"))
	}
	return views.Section("/" + segments[1])
}

// note says how a section falls short, where hiding a button would not.
func (v *visit) note(section views.Section) string {
	limited := func(l *link) bool { return l.connected() && l.Elsewhere && l.remote.DocumentedOnly(l.person()) }
	switch section {
	case views.Moderation:
		if limited(v.agents) {
			return "This messaging service keeps no cases. These are the reports that were sent to your account, and the decisions that you made in this dashboard."
		}
	case views.Projects:
		if limited(v.work) && v.work.person().Limited {
			return "This sign-in is for one project. Its service lets an app fill in a blank brief but not change one, and keeps agents, reviews and settings on its own site."
		} else if limited(v.work) {
			return "This projects service cannot list projects, and keeps agents, reviews and settings on its own site. Open a project once at /projects/ and its id, and it is listed here."
		}
	case views.Activity, views.Search:
		var missing []string
		for _, l := range []*link{v.agents, v.work} {
			if l.URL != "" && !l.connected() {
				missing = append(missing, "The "+l.name+" service is not connected, so nothing of it is here.")
			} else if section == views.Activity && limited(l) {
				missing = append(missing, "The "+l.name+" service has no log that this dashboard can read.")
			}
		}
		return strings.Join(missing, " ")
	}
	return ""
}
