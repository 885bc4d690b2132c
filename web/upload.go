package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/internal/plumbing/guard"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
)

// bringsLargeFile reports whether a request is the one form that may be larger than others. It is read once its sender is known.
func bringsLargeFile(r *http.Request) bool {
	return r.Pattern == http.MethodPost+" "+importPattern && r.URL.RawQuery == views.UploadQuery && guard.IsText(r.URL.Path) &&
		strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data")
}

// readUpload returns a file with no name if the form had none.
func (u *userRequest) readUpload() (store.Upload, error) {
	if !bringsLargeFile(u.r) {
		return store.Upload{}, nil
	}
	name, content, err := guard.ReadFormFile(u.w, u.r, projects.MaxImportBytes)
	if err != nil {
		return store.Upload{}, api.AsError(err).At("file")
	}
	return store.Upload{Name: name, Content: content}, nil
}

// showingProgress has a long call's progress patched into the page, if its script posted the form.
func (u *userRequest) showingProgress(ctx context.Context) context.Context {
	if !u.scripted() {
		return ctx
	}
	return api.WithProgress(ctx, func(progress api.Progress) {
		region, err := u.renderRegion(views.ProgressID, views.Progress(progress))
		if err != nil {
			return // The call goes on without its progress.
		}
		_ = u.patcher().patch(region)
	})
}
