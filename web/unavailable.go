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

// What a section says where hiding a button would not explain what its service lacks.
const (
	noteNoCases = "This messaging service keeps no cases. " +
		"These are the reports that were sent to your account, and the decisions that you made in this dashboard."
	noteOneProject = "This sign-in is for one project. Its service lets an app fill in a blank brief but not change one, " +
		"and keeps agents, reviews and settings on its own site."
	noteNoProjectList = "This projects service cannot list projects, and keeps agents, reviews and settings on its own site. " +
		"Open a project once at /projects/ and its id, and it is listed here."
)

// showOffered shows a page, or in its place the way to connect its service, or why that cannot serve it.
func (u *userRequest) showOffered(route Route) {
	source := u.sourceOf(u.r.URL.Path)
	if route.Pattern == string(views.Overview) && source.URL == "" {
		http.Redirect(u.w, u.r, string(views.Projects), http.StatusFound)
		return
	}
	handler := whenAvailable(u, route.Page)
	u.show(func(ctx context.Context, r *handlers.Request) (views.Page, error) {
		page, err := handler(ctx, r)
		if err != nil && source != nil {
			return u.unavailablePage(source, sectionOf(r.Path), err)
		}
		return page, err
	})
}

// unavailablePage stands in for a page that failed since its service is not connected, or lacks a call.
// Any other failure is returned as it is.
func (u *userRequest) unavailablePage(source *connection, section views.Section, failure error) (views.Page, error) {
	page := views.Page{Section: section, Dialog: u.inDialog(), Stream: sidebarAddress(section)}
	switch {
	case source.awaitsConnection():
		page.Title = "Connect the " + source.name + " service"
		page.Body = views.Unconnected(page.Title, source.signInLink(u.address()))
	case remote.ErrLacking.Is(failure):
		page.Title = "Not available here"
		page.Body = views.Problem(ui.IconInfo, page.Title, api.AsError(failure).Message)
	default:
		return views.Page{}, failure
	}
	return page, nil
}

// sectionOf is the sidebar's entry for a path: /me/keys for /me/keys/end, and /projects for /projects/new.
func sectionOf(path string) views.Section {
	segments := strings.Split(path, "/")
	if segments[1] == "me" && len(segments) > 2 {
		return views.Section(strings.Join(segments[:3], "/"))
	}
	return views.Section("/" + segments[1])
}

// awaitsConnection reports whether there is such a service, and the person has yet to connect it.
func (c *connection) awaitsConnection() bool { return c.URL != "" && !c.connected() }

// documentedOnly reports whether the person has only the vendor's documented calls there.
func (c *connection) documentedOnly() bool {
	return c.connected() && c.Elsewhere && c.remote.DocumentedOnly(c.person())
}

// limitationNote says what a section lacks with these services, or is "".
func (u *userRequest) limitationNote(section views.Section) string {
	switch {
	case section == views.Moderation && u.messagingConn.documentedOnly():
		return noteNoCases
	case section == views.Projects && u.projectsConn.documentedOnly():
		if u.projectsConn.person().Limited {
			return noteOneProject
		}
		return noteNoProjectList
	case section == views.Activity, section == views.Search:
		return u.missingServicesNote(section)
	}
	return ""
}

// missingServicesNote is for the sections that draw on both services.
func (u *userRequest) missingServicesNote(section views.Section) string {
	var sentences []string
	for _, conn := range []*connection{u.messagingConn, u.projectsConn} {
		switch {
		case conn.awaitsConnection():
			sentences = append(sentences, "The "+conn.name+" service is not connected, so nothing of it is here.")
		case section == views.Activity && conn.documentedOnly():
			sentences = append(sentences, "The "+conn.name+" service has no log that this dashboard can read.")
		}
	}
	return strings.Join(sentences, " ")
}
