package handlers

import (
	"context"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/store"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// BriefDiscardForm asks before a draft is thrown away.
func BriefDiscardForm(ctx context.Context, r *Request) (views.Page, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return views.Page{}, err
	}
	text := "Your unsaved changes to the brief of " + project.Name + " will be gone, in every browser. This cannot be undone."
	submit := ui.Button{Label: "Discard draft", Weight: ui.Destructive}
	return dialog(views.Projects, "Discard your draft?", views.ConfirmForm(r.form(nil), text, r.projectPath("brief"), submit)), nil
}

// BriefDiscard throws the draft away.
func BriefDiscard(ctx context.Context, r *Request) (Outcome, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return Outcome{}, err
	}
	var effect api.Effect
	err = r.Store.ChangeDrafts(ctx, r.Account, project.ID, func(stored []store.Draft) ([]store.Draft, error) {
		effect.Unchanged = len(stored) == 0
		return nil, nil
	})
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.projectPath("brief"), Toast: doneOrAlready(effect, "The draft is discarded", "The brief is as it was saved")}, nil
}
