package handlers

import (
	"cmp"
	"context"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectSettings shows how a project works, and who is in it.
func ProjectSettings(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	people, peopleErr := projects.Members.Do(ctx, r.project(), api.None{})
	return projectPage(p.Project, "Settings", views.ProjectSettingsPage(p, r.editForm(p.Fields()), r.Account, people)), cmp.Or(err, peopleErr)
}

// ProjectConfigure saves the settings that were edited.
func ProjectConfigure(ctx context.Context, r *Request) (Outcome, error) {
	var columns []projects.Status
	for name := range strings.SplitSeq(r.Posted.Get("columns"), ",") {
		columns = append(columns, projects.Status(name))
	}
	saved, err := projects.Configure.Do(ctx, r.project(), projects.Settings{
		Name: edited[string](r, "name"), ReviewMode: edited[projects.ReviewMode](r, "reviewMode"), Repository: edited[string](r, "repository"),
		Columns: ifEdited(r, "columns", columns), ClaimMinutes: editedAs(r, "claimTimeoutMinutes", wholeNumber), Expected: r.expected(),
	})
	return Outcome{To: r.Path, Toast: told(saved.Effect, "Settings saved", "These are the settings already")}, err
}
