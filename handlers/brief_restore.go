package handlers

import (
	"context"
	"fmt"
	"strconv"

	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// BriefRestoreForm asks before an old version is saved as the newest.
func BriefRestoreForm(ctx context.Context, r *Request) (views.Page, error) {
	project, err := r.loadProject(ctx)
	if err != nil {
		return views.Page{}, err
	}
	old, err := r.loadBriefVersion(ctx, wholeNumber(r.Param("revision")))
	if err != nil {
		return views.Page{}, err
	}
	form := r.form(nil)
	form.Action += "?over=" + strconv.Itoa(project.BriefVersion)
	const effect = "Agents will be told what version %d said, in place of version %d. It is saved as a new version, so nothing is lost."
	text := fmt.Sprintf(effect, old.Version.Version, project.BriefVersion)
	submit := ui.Button{Label: "Restore version", Weight: ui.Primary}
	return dialog(views.Projects, "Restore this version?", views.ConfirmForm(form, text, r.projectPath("brief", "history"), submit)), nil
}

// BriefRestore saves an old version again, over the one that the person was shown.
func BriefRestore(ctx context.Context, r *Request) (Outcome, error) {
	old, err := r.loadBriefVersion(ctx, wholeNumber(r.Param("revision")))
	if err != nil {
		return Outcome{}, err
	}
	shownVersion := wholeNumber(r.Query.Get("over"))
	shown, err := r.loadBriefVersion(ctx, shownVersion)
	if err != nil {
		return Outcome{}, err
	}
	history := r.projectPath("brief", "history")
	if old.Brief == shown.Brief {
		return Outcome{To: history, Toast: "The brief already says that"}, nil
	}

	patch := projects.BriefPatch{ExpectedVersion: &shownVersion}
	for _, name := range projects.BriefFields {
		if text := briefText(old.Brief, name); text != briefText(shown.Brief, name) {
			setBriefField(&patch, name, text)
		}
	}
	saved, err := projects.PatchBrief.Do(ctx, r.projectClient(), patch)
	if projects.ErrVersionConflict.Is(err) {
		const overtaken = "Someone saved the brief meanwhile, so nothing was restored. Check their version first."
		return Outcome{}, projects.ErrVersionConflict.New(overtaken)
	}
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: history, Toast: fmt.Sprintf("Restored as version %d", saved.Version)}, nil
}
