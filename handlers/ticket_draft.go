package handlers

import (
	"context"
	"net/url"
	"slices"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// TicketDraftForm asks for a title, and for a project unless the address names one. With "in" it only suggests one.
func TicketDraftForm(ctx context.Context, r *Request) (views.Page, error) {
	list, err := projects.List.Do(ctx, r.Projects, api.None{})
	if err != nil {
		return views.Page{}, err
	}
	named := r.Query.Get("project")
	choices := slices.DeleteFunc(list.Projects, func(project projects.Listing) bool {
		return project.Role == projects.Viewer || named != "" && project.ID != named
	})
	if len(choices) == 0 && r.Refusal == nil {
		body := ui.Explanation("A draft needs a project where you are a member or a lead.", "Go to your projects", string(views.Projects))
		return dialog(views.Projects, "New draft", body), nil
	}
	initial := newClientID()
	initial.Set("title", r.Query.Get("title"))
	initial.Set("project", r.Query.Get("in"))
	form := r.form(initial)
	form.Action = views.WithQuery(r.Path, r.queryWith("project", "title"))
	return dialog(views.Projects, "New draft", views.TicketDraftForm(form, choices)), nil
}

// TicketDraft files a draft. Someone who came from a board stays there, to add the next.
func TicketDraft(ctx context.Context, r *Request) (Outcome, error) {
	project := r.Posted.Get("project")
	if project == "" || len(project) > projects.MaxID {
		return Outcome{}, api.Invalid("project", "Choose a project.")
	}
	in := projects.CreateTicketRequest{Draft: true, Once: r.idempotencyKey()}
	in.Title = r.Posted.Get("title")
	created, err := projects.CreateTicket.Do(ctx, projects.In(r.Projects, url.PathEscape(project)), in)
	if err != nil {
		return Outcome{}, err
	}
	if r.Query.Has("project") {
		return Outcome{To: views.Projects.Path(project, "board"), Toast: createdToast(created), Stay: true}, nil
	}
	return Outcome{To: views.Projects.Path(project, "tickets", created.Key), Toast: createdToast(created)}, nil
}
