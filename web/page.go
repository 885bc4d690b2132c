package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/handlers"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/internal/plumbing/render"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// show answers a GET with a handler's page, or with one that says why it failed.
func (u *userRequest) show(handler handlers.Page) {
	ctx := auth.ShareChecks(u.r.Context())
	r := u.handlerRequest(ctx)
	page, err := u.load(ctx, handler, r)
	if err != nil {
		u.showProblem(r, err)
		return
	}
	u.writePage(r, page, http.StatusOK)
}

func (u *userRequest) showProblem(r *handlers.Request, err error) {
	if u.scripted() || errors.Is(err, store.ErrSignedOut) {
		u.writeError(err)
		return
	}
	refusal := u.explain(u.r, err)
	refusal.SetRetryAfter(u.w.Header())
	u.writePage(r, u.problemPage(refusal), refusal.Status)
}

// load runs a page's handler while the sidebar's totals are fetched, if the answer is sure to have a sidebar.
func (u *userRequest) load(ctx context.Context, page handlers.Page, r *handlers.Request) (views.Page, error) {
	if !u.inDialog() && !u.regionsOnly() && r.ShownList == "" {
		fetchSummary := func() error {
			_, err := r.Summary()
			return err
		}
		go guard.Contain(fetchSummary) //nolint:errcheck // The frame reads the outcome.
	}
	return page.Load(ctx, r)
}

// writePage answers with a page: whole, or as a patch if the page's script asked.
func (u *userRequest) writePage(r *handlers.Request, page views.Page, status int) {
	accepted := r.Refusal == nil
	switch {
	case !u.scripted():
		u.writeDocument(r, page, status)
	case u.regionsOnly():
		u.writeRegions(page.Body, signals{})
	case u.inDialog():
		u.writePatch("dialog-body", views.Dialog(page), signals{Done: accepted && u.r.Method == http.MethodPost})
	default:
		u.writePatch("content", views.Content(u.frame(r, page), page), signals{Done: accepted})
	}
}

func (u *userRequest) writeDocument(r *handlers.Request, page views.Page, status int) {
	frame, document := u.frame(r, page), views.Shell
	if page.PaneOnly {
		document = views.PaneDocument
	}
	frame.Toast = u.takeToast()
	render.Page(u.w, u.r.WithContext(u.renderContext()), status, document(frame, page))
}

// writeRegions patches a page's regions once, for one that follows what is being typed, and then says what else happened.
func (u *userRequest) writeRegions(body templ.Component, then signals) {
	patcher := u.patcher()
	u.patchRegions(patcher, body)
	_ = patcher.signal(then)
}

// patchRegions is for what is asked again soon, so that the next request makes up for a failure.
func (u *userRequest) patchRegions(patcher patcher, body templ.Component) {
	regions, _ := ui.Regions(u.renderContext(), body)
	for _, region := range regions {
		_ = patcher.patch(region)
	}
}

// writePatch patches one element, and then says what else happened.
func (u *userRequest) writePatch(id string, component templ.Component, then signals) {
	region, err := u.renderRegion(id, component)
	if err != nil {
		u.writeError(err)
		return
	}
	patcher := u.patcher()
	if err := patcher.patch(region); err != nil {
		return // The browser has gone.
	}
	_ = patcher.signal(then)
}

func (u *userRequest) renderRegion(id string, component templ.Component) (ui.Region, error) {
	var html strings.Builder
	if err := component.Render(u.renderContext(), &html); err != nil {
		return ui.Region{}, fmt.Errorf("render #%s: %w", id, err)
	}
	return ui.Region{ID: id, HTML: html.String()}, nil
}

// renderContext is the context that components render under.
func (u *userRequest) renderContext() context.Context {
	ctx := ui.WithReader(ui.WithNow(u.r.Context(), u.now()), u.projectsByKey)
	// With both services in this process everything is offered, and no link needs checking.
	if u.anyElsewhere() || len(u.services()) < 2 {
		return ui.WithOffers(ctx, u.offers)
	}
	return ctx
}
