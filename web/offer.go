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
