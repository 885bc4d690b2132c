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
	return projectSheet("Invite someone to "+p.Name, views.ProjectRoleForm(r.form(nil), r.inProject("settings"), "Make a link")), err
}

// ProjectInvite makes an invitation, and shows its link.
func ProjectInvite(ctx context.Context, r *Request) (Outcome, error) {
	made, err := projects.Invite.Do(ctx, r.project(), projects.InviteRequest{Role: projects.Role(r.Posted.Get("role"))})
	return Outcome{Show: new(projectSheet("Your invitation link", views.InvitationShown(made, r.inProject("settings"))))}, err
}

// ProjectUninvite withdraws an invitation.
func ProjectUninvite(ctx context.Context, r *Request) (Outcome, error) {
	_, err := projects.EndInvitation.Do(ctx, r.project(), projects.Ref{ID: r.Query.Get("id")})
	return r.stay("The link no longer works", "settings"), err
}

// ProjectJoinAsk says what an invitation offers. Opening it spends nothing.
func ProjectJoinAsk(ctx context.Context, r *Request) (views.Page, error) {
	f := r.form(r.only("code"))
	offer, err := projects.ReadInvite.Do(ctx, r.Projects, projects.CodeRequest{Code: f.Values.Get("code")})
	if api.HasStatus(err, http.StatusNotFound) {
		return projectSheet("This invitation does not work", ui.Explanation(err.Error(), "Go to your projects", string(views.Projects))), nil
	}
	text := fmt.Sprintf("%s invites you to %s as a %s.", offer.By, offer.ProjectName, offer.Role)
	return projectSheet("Join "+offer.ProjectName+"?", views.Ask(f, text, string(views.Projects), ui.Button{Label: "Join project", Weight: ui.Primary})), err
}

// ProjectJoin accepts an invitation.
func ProjectJoin(ctx context.Context, r *Request) (Outcome, error) {
	offer, err := projects.Join.Do(ctx, r.Projects, projects.CodeRequest{Code: r.Posted.Get("code")})
	return Outcome{To: views.Projects.Path(offer.ProjectID), Toast: "You are in " + offer.ProjectName}, err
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
	_, err := projects.SetRole.Do(ctx, r.project(), projects.RoleRequest{ID: r.Param("person"), Role: projects.Role(r.Posted.Get("role"))})
	return Outcome{To: r.inProject("settings"), Toast: "The role is changed"}, err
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
	_, err := projects.RemoveMember.Do(ctx, r.project(), projects.Ref{ID: r.Param("person")})
	if r.Param("person") == r.Account {
		return Outcome{To: string(views.Projects), Toast: "You have left the project"}, err
	}
	return r.stay("They are out of the project", "settings"), err
}
