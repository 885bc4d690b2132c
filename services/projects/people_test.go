package projects_test

import (
	"regexp"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const (
	invite       = "POST /api/mesh/invitation"
	accept       = "POST /api/mesh/invitation/accept"
	removeMember = "POST /api/mesh/member/remove"
)

func TestAnAcceptedInvitationPromotesAndWhatARemovalEndsStaysEnded(t *testing.T) {
	w, lead := newProject(t)
	project := lead.Header.Get("X-Mesh-Project")
	globex := lead.Admit(w.Account("globex"), "viewer")
	b := w.SignIn(globex)
	tool := globex.With(w.App("Editor").SignIn(b, "/api/mcp", "project", project, "access", "write").Get("access_token").Str)
	link, unused := lead.OK(invite, J{"role": "lead"}).Get("data.url").Str, lead.OK(invite, J{"role": "lead"}).Get("data.url").Str

	page := b.Open(link)
	Has(t, page.Body, "Become a lead of Payments?")
	Has(t, b.Fill(page).Body, "You are now a lead of Payments")
	Has(t, b.Fill(page).Body, "You are already a lead of Payments")
	Has(t, b.Open(unused).Body, "You are in this project already")
	agent := globex.Pair("builder", "generator")
	tool.OK(getContext, nil)

	Equal(t, lead.OK(removeMember, J{"id": globex.ID}).Get("data.unchanged").Bool(), false)
	Equal(t, lead.OK(removeMember, J{"id": globex.ID}).Get("data.unchanged").Bool(), true)
	Has(t, b.Open(link).Body, "This invitation does not work", "has been used")
	Has(t, b.Open(unused).Body, "This invitation does not work", "before you left")
	b.Fill(page)
	globex.Refused("NOT_FOUND", getContext, nil)
	Equal(t, globex.OK("POST /api/identity/grants", nil).Get("apps.#").Raw, "0")

	lead.Admit(globex, "lead").OK(getContext, nil)
	tool.Refused("UNAUTHORIZED", getContext, nil)
	agent.Refused("UNAUTHORIZED", getContext, nil)
}

func TestEachFormAboutAProjectAndItsPeopleSaysWhatItChanged(t *testing.T) {
	w, lead := newProject(t)
	projectPath := "/projects/" + lead.Header.Get("X-Mesh-Project")
	globex, initech := lead.Admit(w.Account("globex"), "member"), lead.Admit(w.Account("initech"), "member")
	b := w.SignIn(lead)
	twice := func(b Browser, path, first, second string, pairs ...string) {
		t.Helper()
		form := b.Open(path)
		Has(t, b.Fill(form, pairs...).Body, first)
		Has(t, b.Fill(form, pairs...).Body, second)
	}
	twice(b, projectPath+"/settings", "Settings saved", "These are the settings already", "name", "Billing")
	twice(b, projectPath+"/members/"+globex.ID+"/role",
		"The role is changed", "That is their role already", "role", "viewer")
	twice(b, projectPath+"/members/"+globex.ID+"/remove",
		"They are removed from the project", "They were removed from the project already")
	twice(w.SignIn(initech), projectPath+"/members/"+initech.ID+"/remove",
		"You have left the project", "You are not in that project")
	twice(b, "/projects/new", "Created Shop", "Shop was created already", "name", "Shop", "key", "SHOP")
	Equal(t, lead.OK("GET /api/mesh/project", nil).Get("data.projects.#").Int(), 2)

	form, code := b.Open(projectPath+"/invite"), regexp.MustCompile(`mdk_link_\w+`)
	shown := code.FindString(b.Fill(form).Body)
	Equal(t, code.FindString(b.Fill(form).Body), shown)
	id := globex.OK("POST /api/mesh/invitation/read", J{"code": shown}).Get("data.id").Str
	withdraw := projectPath + "/invite/end?id=" + id
	Has(t, b.Submit(withdraw).Body, "The link no longer works")
	Has(t, b.Submit(withdraw).Body, "That link had stopped working already")
	Lacks(t, b.Fill(form).Body, shown)

	for _, action := range []string{"changed+settings", "changed+role", "removed", "withdrew", "created+shop"} {
		t.Run(action, func(t *testing.T) {
			lead := lead.For(t)
			Equal(t, lead.OK("GET /api/mesh/audit?query="+action, nil).Get("data.total").Int(), 1)
		})
	}
}
