package web

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/identity"
	"github.com/meshdeck/meshdeck/api/messaging"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/web/remote"
)

// sourceOf is the service that a page comes from, or nil for one that shows whatever there is.
func (u *userRequest) sourceOf(path string) *connection {
	switch {
	case isProjectsPage(path):
		return u.projectsConn
	case strings.HasPrefix(path, string(views.Activity)), path == string(views.Search), path == views.PalettePath:
		return nil
	case !strings.HasPrefix(path, string(views.Overview)):
		return nil
	}
	return u.messagingConn
}

// lacks reports whether the service that would answer a call cannot meet a need for it.
func (u *userRequest) lacks(needed need) bool {
	conn := u.messagingConn
	switch needed.call.Dialect {
	case projects.Dialect:
		conn = u.projectsConn
	case identity.Dialect:
		conn = u.identityConn()
		if conn == nil {
			return true
		}
		if u.signsInHere(conn) {
			return false
		}
	}
	switch {
	case !conn.connected():
		return true
	case !conn.Elsewhere:
		return false
	case needed.inFull:
		return conn.remote.DocumentedOnly(conn.person())
	case needed.asOwner:
		return conn.person().Limited
	}
	return conn.remote.Lacks(conn.person(), needed.call)
}

// offers is false for an address that would only explain why not.
func (u *userRequest) offers(href string) bool {
	address, err := url.Parse(href)
	if err != nil {
		return true
	}
	if source := u.sourceOf(address.Path); source != nil && source.URL == "" {
		return false
	}
	if address.Path == string(views.Activity) {
		logs := []api.Spec{messaging.Audit.Spec, projects.Audit.Spec, identity.Audit.Spec}
		return slices.ContainsFunc(logs, func(log api.Spec) bool { return !u.lacks(need{call: log}) })
	}
	needed := u.needOf(address)
	return needed == nil || !u.lacks(*needed)
}

// checkAvailable says why this request's address cannot be served, if it cannot.
func (u *userRequest) checkAvailable(ctx context.Context) error {
	source := u.sourceOf(strings.TrimPrefix(u.r.URL.Path, livePrefix))
	switch {
	case source == nil, source.connected() && !u.messagingConn.Elsewhere && !u.projectsConn.Elsewhere:
		return nil
	case source.URL == "":
		return remote.ErrLacking.New("This dashboard was set up without a %s service.", source.name)
	case !source.connected():
		return remote.ErrLacking.New("The %s service is not connected. Reload this page to connect it.", source.name)
	}
	address := &url.URL{Path: strings.TrimPrefix(u.r.URL.Path, livePrefix), RawQuery: u.r.URL.RawQuery}
	needed := u.needOf(address)
	if needed == nil {
		return nil
	}
	if source.Elsewhere {
		if err := source.remote.Learn(ctx, u.client(source), source.person()); err != nil {
			return err
		}
	}
	if u.lacks(*needed) {
		return remote.Lacking(source.name)
	}
	return nil
}

// whenAvailable puts checkAvailable in front of a handler.
func whenAvailable[Out any](
	u *userRequest, handle func(context.Context, *handlers.Request) (Out, error),
) func(context.Context, *handlers.Request) (Out, error) {
	if handle == nil {
		return nil
	}
	return func(ctx context.Context, r *handlers.Request) (Out, error) {
		if err := u.checkAvailable(ctx); err != nil {
			var none Out
			return none, err
		}
		return handle(ctx, r)
	}
}

// ifOffered puts checkAvailable in front of each of a route's handlers.
func (u *userRequest) ifOffered(route Route) Route {
	route.Page = whenAvailable(u, route.Page)
	route.Action = whenAvailable(u, route.Action)
	route.Download = whenAvailable(u, route.Download)
	return route
}
