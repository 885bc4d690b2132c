package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
	"github.com/meshdeck/meshdeck/web/remote"
)

// showOffered shows a page, or in its place the way to connect its service, or why that cannot serve it.
func (u *userRequest) showOffered(route Route) {
	source := u.sourceOf(u.r.URL.Path)
	if route.Pattern == string(views.Overview) && source.URL == "" {
		http.Redirect(u.w, u.r, string(views.Projects), http.StatusFound)
		return
	}
	u.show(func(ctx context.Context, r *handlers.Request) (views.Page, error) {
		page, err := whenAvailable(u, route.Page)(ctx, r)
		if err == nil || source == nil {
			return page, err
		}
		section := sectionOf(r.Path)
		page = views.Page{Section: section, Dialog: u.inDialog(), Stream: strings.TrimPrefix(sidebarStream(section), livePrefix)}
		switch {
		case source.URL != "" && !source.connected():
			page.Title = "Connect the " + source.name + " service"
			page.Body = views.Unconnected(page.Title, views.ServiceSignIn{Service: source.name, URL: source.URL, Href: connectPath(source.service, u.address())})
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
func (u *userRequest) note(section views.Section) string {
	limited := func(l *connection) bool { return l.connected() && l.Elsewhere && l.remote.DocumentedOnly(l.person()) }
	switch section {
	case views.Moderation:
		if limited(u.messagingConn) {
			return "This messaging service keeps no cases. These are the reports that were sent to your account, and the decisions that you made in this dashboard."
		}
	case views.Projects:
		if limited(u.projectsConn) && u.projectsConn.person().Limited {
			return "This sign-in is for one project. Its service lets an app fill in a blank brief but not change one, and keeps agents, reviews and settings on its own site."
		} else if limited(u.projectsConn) {
			return "This projects service cannot list projects, and keeps agents, reviews and settings on its own site. Open a project once at /projects/ and its id, and it is listed here."
		}
	case views.Activity, views.Search:
		var missing []string
		for _, l := range []*connection{u.messagingConn, u.projectsConn} {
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
