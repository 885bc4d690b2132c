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
	case strings.HasPrefix(path, string(views.Projects)):
		return u.projectsConn
	case strings.HasPrefix(path, string(views.Activity)), path == string(views.Search), path == views.PalettePath, !strings.HasPrefix(path, string(views.Overview)):
		return nil
	}
	return u.messagingConn
}

// lacks reports whether a call is beyond the service that would answer it.
func (u *userRequest) lacks(spec api.Spec) bool {
	l := u.messagingConn
	switch spec.Dialect {
	case projects.Dialect:
		l = u.projectsConn
	case identity.Dialect:
		if l = u.identityConn(); l == nil || u.signsInHere(l) {
			return l == nil
		}
	}
	return !l.connected() || l.Elsewhere && l.remote.Lacks(l.person(), spec)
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
		return slices.ContainsFunc([]api.Spec{messaging.Audit.Spec, projects.Audit.Spec, identity.Audit.Spec}, func(log api.Spec) bool { return !u.lacks(log) })
	}
	spec, ok := u.needOf(address)
	return !ok || !u.lacks(spec)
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
	spec, ok := u.needOf(address)
	if ok && source.Elsewhere {
		if err := source.remote.Learn(ctx, u.client(source), source.person()); err != nil {
			return err
		}
	}
	if ok && u.lacks(spec) {
		return remote.Lacking(source.name)
	}
	return nil
}

// whenAvailable puts checkAvailable in front of a handler.
func whenAvailable[Out any](u *userRequest, handle func(context.Context, *handlers.Request) (Out, error)) func(context.Context, *handlers.Request) (Out, error) {
	if handle == nil {
		return nil
	}
	return func(ctx context.Context, r *handlers.Request) (none Out, _ error) {
		if err := u.checkAvailable(ctx); err != nil {
			return none, err
		}
		return handle(ctx, r)
	}
}

func (u *userRequest) ifOffered(route Route) Route {
	return Route{Pattern: route.Pattern, Page: whenAvailable(u, route.Page), Action: whenAvailable(u, route.Action), Download: whenAvailable(u, route.Download)}
}
