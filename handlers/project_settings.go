package handlers

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ProjectSettings shows how a project works, and who is in it.
func ProjectSettings(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	people, peopleErr := projects.Members.Do(ctx, r.project(), api.None{})
	var columns []string
	for _, column := range p.Columns {
		columns = append(columns, column.Words())
	}
	values := url.Values{}
	ui.Track(values, "name", p.Name)
	ui.Track(values, "reviewMode", string(p.ReviewMode))
	ui.Track(values, "columns", strings.Join(columns, ", "))
	ui.Track(values, "claimTimeoutMinutes", strconv.Itoa(p.ClaimMinutes))
	ui.Track(values, "repository", p.Repository)
	return projectPage(p.Project, "Settings", views.ProjectSettingsPage(p, r.form(values), r.Account, people)), cmp.Or(err, peopleErr)
}

// ProjectConfigure saves the settings that were edited.
func ProjectConfigure(ctx context.Context, r *Request) (Outcome, error) {
	var columns []projects.Status
	for name := range strings.SplitSeq(r.Posted.Get("columns"), ",") {
		columns = append(columns, projects.Status(name))
	}
	_, err := projects.Configure.Do(ctx, r.project(), projects.Settings{
		Name: edited[string](r, "name"), ReviewMode: edited[projects.ReviewMode](r, "reviewMode"), Repository: edited[string](r, "repository"),
		Columns: ifEdited(r, "columns", columns), ClaimMinutes: ifEdited(r, "claimTimeoutMinutes", wholeNumber(r.Posted.Get("claimTimeoutMinutes"))),
	})
	return Outcome{To: r.Path, Toast: "Settings saved"}, err
}
