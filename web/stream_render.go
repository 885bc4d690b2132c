package web

import (
	"context"
	"errors"
	"fmt"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/internal/plumbing/auth"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// renderIfSignedIn takes a page that panics for one that failed to load.
func (s *pageStream) renderIfSignedIn(ctx context.Context, checkLogin bool) ([]ui.Region, error) {
	var regions []ui.Region
	err := guard.Contain(func() error {
		if checkLogin {
			if _, err := s.config.Store.Login(ctx, s.login); err != nil {
				return err
			}
		}
		var err error
		regions, err = s.render(ctx)
		return err
	})
	return regions, err
}

// render returns the page's regions. They begin with its whole content if its shape has changed.
func (s *pageStream) render(ctx context.Context) ([]ui.Region, error) {
	ctx = auth.ShareChecks(ctx)
	r := s.handlerRequest(ctx)
	page, err := s.load(ctx, s.handler, r)
	if err != nil {
		refusal := api.AsError(err)
		if api.IsOutage(refusal) || errors.Is(err, store.ErrSignedOut) {
			return nil, err
		}
		page = s.accessEndedPage(ui.ForPeople(refusal))
	}
	// An idle stream keeps only what decides whether to wake.
	s.page = views.Page{Watch: page.Watch, Partial: page.Partial, Refresh: page.Refresh, Busy: page.Busy}
	// An outage takes no form away from someone who is typing into it.
	if page.Partial {
		page.Shape = s.shape
	}
	frame := s.frame(r, page)
	rendering := s.renderContext()
	s.highlights = ui.ReuseHighlights(rendering, s.highlights)
	regions, err := ui.Regions(rendering, views.Shell(frame, page))
	if err != nil {
		return nil, fmt.Errorf("render the page's regions: %w", err)
	}
	if page.Shape == s.shape {
		return regions, nil
	}

	s.shape = page.Shape
	clear(s.has)
	content, err := s.renderRegion("content", views.Content(frame, page))
	if err != nil {
		return nil, err
	}
	return append([]ui.Region{content}, regions...), nil
}
