package handlers

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/meshdeck/meshdeck/api"
	"github.com/meshdeck/meshdeck/api/projects"
	"github.com/meshdeck/meshdeck/views"
	"github.com/meshdeck/meshdeck/views/ui"
)

// ProjectInviteAsk asks which role an invitation gives.
func ProjectInviteAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.listing(ctx)
	return projectSheet("Invite someone to "+p.Name, views.ProjectRoleForm(r.form(once()), r.inProject("settings"), "Create a link")), err
}

// ProjectInvite makes an invitation, and shows its link.
func ProjectInvite(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.InviteRequest{Role: projects.Role(r.Posted.Get("role")), ClientID: r.Posted.Get("client_id")}
	made, err := projects.Invite.Do(ctx, r.project(), in)
	return Outcome{Show: new(projectSheet("Your invitation link", views.InvitationShown(made, r.inProject("settings"))))}, err
}

// ProjectUninvite withdraws an invitation.
func ProjectUninvite(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.EndInvitation.Do(ctx, r.project(), projects.Ref{ID: r.Query.Get("id")})
	return r.stay(told(effect, "The link no longer works", "That link had stopped working already"), "settings"), err
}

// ProjectJoinAsk says what an invitation offers. Opening it spends nothing.
func ProjectJoinAsk(ctx context.Context, r *Request) (views.Page, error) {
	f := r.form(r.only("code"))
	offer, err := projects.ReadInvite.Do(ctx, r.Projects, projects.CodeRequest{Code: f.Values.Get("code")})
	if api.HasStatus(err, http.StatusNotFound) {
		return projectSheet("This invitation does not work", ui.Explanation(err.Error(), "Go to your projects", string(views.Projects))), nil
	}
	if err != nil {
		return views.Page{}, err
	}
	title, button := "Join "+offer.ProjectName+"?", "Join project"
	text := fmt.Sprintf("%s invites you to %s as a %s.", offer.By, offer.ProjectName, offer.Role)
	switch {
	case !offer.Role.Above(offer.YourRole):
		text = fmt.Sprintf("You are a %s of %s. This link is still unused, and lets someone else join as a %s.",
			offer.YourRole, offer.ProjectName, offer.Role)
		return projectSheet("You are in this project already", ui.Explanation(text, "Go to the project", views.Projects.Path(offer.ProjectID))), nil
	case offer.YourRole != "":
		title, button = fmt.Sprintf("Become a %s of %s?", offer.Role, offer.ProjectName), "Accept role"
		text += fmt.Sprintf(" You are a %s now.", offer.YourRole)
	}
	return projectSheet(title, views.Ask(f, text, string(views.Projects), ui.Button{Label: button, Weight: ui.Primary})), nil
}

// ProjectJoin accepts an invitation.
func ProjectJoin(ctx context.Context, r *Request) (Outcome, error) {
	joined, err := projects.Join.Do(ctx, r.Projects, projects.CodeRequest{Code: r.Posted.Get("code")})
	role := fmt.Sprintf("a %s of %s", joined.YourRole, joined.ProjectName)
	return Outcome{To: views.Projects.Path(joined.ProjectID), Toast: told(joined.Effect, "You are now "+role, "You are already "+role)}, err
}

func (r *Request) projectPerson(ctx context.Context) (projects.Person, error) {
	list, err := projects.Members.Do(ctx, r.project(), api.None{})
	return pickOne(list.Members, err, func(p projects.Person) bool { return p.ID == r.Param("person") })
}

// ProjectRoleAsk asks for a person's new role.
func ProjectRoleAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.projectPerson(ctx)
	return projectSheet("Role of "+p.Name, views.ProjectRoleForm(r.form(url.Values{"role": {string(p.Role)}}), r.inProject("settings"), "Save role")), err
}

// ProjectRoleSet changes a person's role.
func ProjectRoleSet(ctx context.Context, r *Request) (Outcome, error) {
	in := projects.RoleRequest{ID: r.Param("person"), Role: projects.Role(r.Posted.Get("role"))}
	effect, err := projects.SetRole.Do(ctx, r.project(), in)
	return Outcome{To: r.inProject("settings"), Toast: told(effect, "The role is changed", "That is their role already")}, err
}

// ProjectRemoveAsk asks before a person leaves the project.
func ProjectRemoveAsk(ctx context.Context, r *Request) (views.Page, error) {
	p, err := r.projectPerson(ctx)
	if p.ID == r.Account {
		text := "You and your AI tools will lose access, and the keys of the agents that you paired will end. Coming back takes a new invitation."
		return projectSheet("Leave this project?", views.Ask(r.form(nil), text, r.inProject("settings"), ui.Button{Label: "Leave project", Weight: ui.Destructive})), err
	}
	text := p.Name + " and their AI tools will lose access, and the keys of the agents that they paired will end. Coming back takes a new invitation."
	return projectSheet("Remove "+p.Name+"?", views.Ask(r.form(nil), text, r.inProject("settings"), ui.Button{Label: "Remove from project", Weight: ui.Destructive})), err
}

// ProjectRemove takes a person out of the project.
func ProjectRemove(ctx context.Context, r *Request) (Outcome, error) {
	effect, err := projects.RemoveMember.Do(ctx, r.project(), projects.Ref{ID: r.Param("person")})
	switch {
	case r.Param("person") != r.Account:
		return r.stay(told(effect, "They are removed from the project", "They were removed from the project already"), "settings"), err
	case api.HasStatus(err, http.StatusNotFound):
		// The service tells someone who is out of a project nothing about it, even that they have just left.
		return Outcome{To: string(views.Projects), Toast: "You are not in that project"}, nil
	}
	return Outcome{To: string(views.Projects), Toast: "You have left the project"}, err
}
