package handlers

import (
	"context"
	"net/url"

	"github.com/a-h/templ"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
)

// ProjectList shows the person's projects.
func ProjectList(ctx context.Context, r *Request) (views.Page, error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	return views.Page{Title: "Projects", Section: views.Projects, Body: views.ProjectsPage(list.Projects), Watch: views.Any(projects.EventProject)}, err
}

// ProjectShow shows one project and its brief.
func ProjectShow(ctx context.Context, r *Request) (views.Page, error) {
	current, err := projects.GetContext.Do(ctx, r.project(), api.None{})
	return projectPage(current.Project, current.Project.Name, views.ProjectPage(current)), err
}

// ProjectNew asks for a new project's name.
func ProjectNew(_ context.Context, r *Request) (views.Page, error) {
	return views.Page{Title: "New project", Section: views.Projects, Sheet: true, Body: views.ProjectNewForm(r.form(nil))}, nil
}

// ProjectCreate makes a project, and goes on to its brief.
func ProjectCreate(ctx context.Context, r *Request) (Outcome, error) {
	made, err := projects.Create.Do(ctx, r.Projects, projects.CreateRequest{Name: r.Posted.Get("name"), Key: r.Posted.Get("key")})
	return Outcome{To: views.Projects.Path(made.ID, "brief"), Toast: "Created " + made.Name}, err
}

// project is a client for the project that the address names.
func (r *Request) project() api.Client {
	return projects.In(r.Projects, url.PathEscape(r.Param("project")))
}

func projectPage(p projects.Project, title string, body templ.Component) views.Page {
	return views.Page{Title: title, Section: views.Projects, Body: body, Watch: []api.Event{{Kind: projects.EventProject, ID: p.ID}}}
}
