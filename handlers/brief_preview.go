package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// BriefPreview shows the brief formatted, and as agents receive it.
func BriefPreview(ctx context.Context, r *Request) (views.Page, error) {
	if r.Refusal != nil {
		// The editor stays, with what was typed.
		return views.Page{}, r.Refusal
	}
	data, err := r.loadBriefWithDraft(ctx)
	if err != nil {
		return views.Page{}, err
	}
	agents, err := projects.Agents.Do(ctx, r.projectClient(), api.None{})
	if err != nil {
		return views.Page{}, err
	}
	return projectWorkPage(data.Current.Project, "Preview of the brief", views.BriefPreviewPage(data, agents.Agents)), nil
}

// BriefStoreDraftAndPreview stores the draft, and goes on to its preview.
func BriefStoreDraftAndPreview(ctx context.Context, r *Request) (Outcome, error) {
	if _, _, err := r.storePostedDrafts(ctx); err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.Path}, nil
}
