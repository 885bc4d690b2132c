package handlers

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

func settingsFields(p projects.Project) fields {
	var columns []string
	for _, column := range p.Columns {
		columns = append(columns, column.Words())
	}
	return fields{
		"name": p.Name, "reviewMode": string(p.ReviewMode), "columns": strings.Join(columns, ", "),
		"claimTimeoutMinutes": strconv.Itoa(p.ClaimMinutes), "repository": p.Repository,
	}
}

// ProjectSettings shows how a project works, and who is in it.
func ProjectSettings(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	people, peopleErr := projects.Members.Do(ctx, r.project(), api.None{})
	return projectPage(p.Project, "Settings", views.ProjectSettingsPage(p, r.editForm(settingsFields(p.Project)), r.Account, people)), cmp.Or(err, peopleErr)
}

// ProjectConfigure saves the settings that were edited.
func ProjectConfigure(ctx context.Context, r *Request) (Outcome, error) {
	p, err := r.listing(ctx)
	if err = cmp.Or(err, r.uncontested(settingsFields(p.Project))); err != nil {
		return Outcome{}, err
	}
	var columns []projects.Status
	for name := range strings.SplitSeq(r.Posted.Get("columns"), ",") {
		columns = append(columns, projects.Status(name))
	}
	_, err = projects.Configure.Do(ctx, r.project(), projects.Settings{
		Name: edited[string](r, "name"), ReviewMode: edited[projects.ReviewMode](r, "reviewMode"), Repository: edited[string](r, "repository"),
		Columns: ifEdited(r, "columns", columns), ClaimMinutes: editedAs(r, "claimTimeoutMinutes", wholeNumber),
	})
	return Outcome{To: r.Path, Toast: "Settings saved"}, err
}
