package handlers

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ProjectList shows the person's projects.
func ProjectList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	return views.Page{Title: "Projects", Section: views.Projects, Body: views.ProjectsPage(list.Projects), Watch: views.Any(projects.EventProject)}, err
}

// ProjectShow answers what waits for a person, and what the agents are doing.
func ProjectShow(ctx context.Context, r *Request) (views.Page, error) {
	o, err := projects.GetOverview.Do(ctx, r.project(), api.None{})
	return projectPage(o.Project.Project, "Overview", views.ProjectPage(o)), err
}

// ProjectNew asks for a new project's name.
func ProjectNew(_ context.Context, r *Request) (views.Page, error) {
	return projectSheet("New project", views.ProjectNewForm(r.form(once()))), nil
}

// ProjectCreate makes a project, and goes on to its brief.
func ProjectCreate(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.CreateRequest{Name: r.Posted.Get("name"), Key: r.Posted.Get("key"), ClientID: r.replay().IdempotencyKey}
	made, err := projects.Create.Do(ctx, r.Projects, in)
	return Outcome{To: views.Projects.Path(made.ID, "brief"), Toast: told(made.Effect, "Created "+made.Name, made.Name+" was created already")}, err
}

// project is a client for the project that the address names.
func (r *Request) project() api.Client {
	return projects.In(r.Projects, url.PathEscape(r.Param("project")))
}

func (r *Request) listing(ctx context.Context) (projects.Listing, error) {
	return projects.Show.Do(ctx, r.project(), api.None{})
}

// inProject is an address in the project.
func (r *Request) inProject(segments ...string) string {
	return views.Projects.Path(append([]string{r.Param("project")}, segments...)...)
}

// stay is the outcome of an act that a live page shows by itself.
func (r *Request) stay(toast string, segments ...string) Outcome {
	return Outcome{To: r.inProject(segments...), Toast: toast, Stay: true}
}

func (r *Request) pagerOf(total int, more projects.More, shown int, keep ...string) ui.Pager {
	return r.pager(r.Path, api.Paged{Total: total, NextCursor: more.NextCursor}, shown, keep...)
}

// replay is the same for a form that is sent again as it was, by the id that once gave it. With other text it is a new act.
func (r *Request) replay() projects.Once {
	if r.Posted.Get("client_id") == "" {
		return projects.Once{}
	}
	return projects.Once{IdempotencyKey: projects.FormKeyPrefix + api.Fingerprint(r.Path+"?"+r.Posted.Encode())}
}

// wholeNumber reads a field in which empty is 0. Anything else that is no number becomes one that every range refuses.
func wholeNumber(typed string) int {
	n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(typed), "0"), 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}

func projectPage(p projects.Project, title string, body templ.Component) views.Page {
	page := views.Page{
		Title: title + " · " + p.Name, Section: views.Projects, Body: body,
		Watch: []api.Event{{Kind: projects.EventProject, ID: p.ID}, {Kind: projects.EventWork, ID: p.ID}},
	}
	// A role decides which forms a page has.
	if p.Role != projects.Lead {
		page.Shape = string(p.Role)
	}
	return page
}

func projectSheet(title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: views.Projects, Dialog: true, Body: body}
}

// pickOne finds a row of a list that was just read, unless reading it failed.
func pickOne[T any](rows []T, err error, is func(T) bool) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if i := slices.IndexFunc(rows, is); i >= 0 {
		return rows[i], nil
	}
	return row, api.Errorf(http.StatusNotFound, "That is no longer in the project.")
}
