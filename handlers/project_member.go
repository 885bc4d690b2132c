package handlers

import (
	"context"
	"net/http"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ProjectMemberSetRoleForm asks for a person's new role.
func ProjectMemberSetRoleForm(ctx context.Context, r *Request) (views.Page, error) {
	member, err := r.loadProjectMember(ctx)
	if err != nil {
		return views.Page{}, err
	}
	form := r.form(url.Values{"role": {string(member.Role)}})
	return dialog(views.Projects, "Role of "+member.Name, views.ProjectRoleForm(form, r.projectPath("settings"), "Save role")), nil
}

// ProjectMemberSetRole changes a person's role.
func ProjectMemberSetRole(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.RoleRequest{ID: r.Param("person"), Role: projects.Role(r.Posted.Get("role"))}
	effect, err := projects.SetRole.Do(ctx, r.projectClient(), in)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{To: r.projectPath("settings"), Toast: doneOrAlready(effect, "The role is changed", "That is their role already")}, nil
}

// ProjectMemberRemoveForm asks before a person leaves the project, or is removed from it.
func ProjectMemberRemoveForm(ctx context.Context, r *Request) (views.Page, error) {
	member, err := r.loadProjectMember(ctx)
	if err != nil {
		return views.Page{}, err
	}
	title := "Remove " + member.Name + "?"
	text := member.Name + " and their AI tools will lose access, and the keys of the agents that they paired will end."
	submit := ui.Button{Label: "Remove from project", Weight: ui.Destructive}
	if member.ID == r.Account {
		title = "Leave this project?"
		text = "You and your AI tools will lose access, and the keys of the agents that you paired will end."
		submit.Label = "Leave project"
	}
	text += " Coming back takes a new invitation."
	return dialog(views.Projects, title, views.ConfirmForm(r.form(nil), text, r.projectPath("settings"), submit)), nil
}

// ProjectMemberRemove removes a person from the project.
func ProjectMemberRemove(ctx context.Context, r *Request) (Outcome, error) {
	leaving := r.Param("person") == r.Account
	effect, err := projects.RemoveMember.Do(ctx, r.projectClient(), projects.Ref{ID: r.Param("person")})
	if leaving && api.HasStatus(err, http.StatusNotFound) {
		// The service tells someone who is not in a project nothing about it, even that they have just left.
		return Outcome{To: string(views.Projects), Toast: "You are not in that project"}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	if leaving {
		return Outcome{To: string(views.Projects), Toast: "You have left the project"}, nil
	}
	toast := doneOrAlready(effect, "They are removed from the project", "They were removed from the project already")
	return r.stayInProject(toast, "settings"), nil
}

// loadProjectMember loads the person whom the address names.
func (r *Request) loadProjectMember(ctx context.Context) (projects.Person, error) {
	list, err := projects.Members.Do(ctx, r.projectClient(), api.None{})
	if err != nil {
		return projects.Person{}, err
	}
	for _, member := range list.Members {
		if member.ID == r.Param("person") {
			return member, nil
		}
	}
	return projects.Person{}, errNotInProject
}
