package identity_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/tools/harness"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func identityCall(name string) string { return "POST /api/identity/" + name }

var shownLink = regexp.MustCompile(`/welcome/mdk_link_\w+`)

func linkOn(t *testing.T, page harness.Answer) string {
	t.Helper()
	Has(t, page.Body, "/welcome/")
	return shownLink.FindString(page.Body)
}

func invite(admin Browser) string {
	return linkOn(admin.T, admin.Fill(admin.Open("/admin/people/invite")))
}

// act carries out one of an administrator's forms about an account.
func act(admin Browser, on Caller, what string, pairs ...string) harness.Answer {
	admin.T.Helper()
	return admin.Fill(admin.Open("/admin/people/"+on.ID+"/"+what), pairs...)
}

func TestOnlyAnAdministratorsBrowserAdministers(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	Has(t, w.SignIn(acme).Open("/me").Body, `href="/admin"`)
	Lacks(t, w.SignIn(globex).Open("/me").Body, `href="/admin"`)
	others := []Caller{w.AsNewestBrowser(globex), acme, globex}
	for _, call := range w.Calls {
		if !strings.HasPrefix(call.Name, "admin_") {
			continue
		}
		for _, caller := range others {
			Equal(t, caller.Do(identityCall(call.Name), nil).Status, http.StatusForbidden)
		}
	}
}

func TestTheOldestAccountAdministersAfterAnUpgrade(t *testing.T) {
	w := Upgraded(t, `
		INSERT INTO identity.accounts (id, login, created_at, suspended)
		VALUES ('a_1', 'newer', now(), false), ('a_2', 'older', now() - interval '1 day', false),
			('a_3', 'gone', now() - interval '2 days', true)`)
	Equal(t, w.Count(`SELECT count(*) FROM identity.accounts WHERE administrator = (id = 'a_2')`), 3)
	Equal(t, w.SignIn(w.Account("later")).Open("/admin/people").Status, http.StatusForbidden)
}

func TestAnInvitationCreatesOneAccountWhileItIsOpen(t *testing.T) {
	w := Start(t)
	admin := w.SignIn(w.Account("acme"))
	people := admin.Watch("/admin/people")
	form := admin.Open("/admin/people/invite")
	link := linkOn(t, admin.Fill(form, "note", "<b>for globex</b>"))
	Equal(t, linkOn(t, admin.Fill(form, "note", "<b>for globex</b>")), link)
	people.Await("&lt;b&gt;for globex")
	Lacks(t, w.Dump(), strings.TrimPrefix(link, "/welcome/"))

	b := w.Browser()
	page := b.Open(link)
	Has(t, page.Body, "<code>acme</code> has invited you")
	for range 2 {
		Equal(t, b.Fill(page, "login", "globex", "password", Password).URL.Path, "/me")
	}
	people.Await(">globex<")
	Has(t, b.Open("/me/activity").Body, "Created the account, invited by acme")
	Equal(t, b.Open("/admin/people").Status, http.StatusForbidden)
	Equal(t, w.Browser().Submit(link, "login", "initech", "password", Password).Status, http.StatusGone)
	Has(t, admin.Fill(form, "note", "<b>for globex</b>").Body, "cannot be shown again")
	Lacks(t, admin.Open("/admin/people").Body, "Open invitations")

	withdrawn := invite(admin)
	asked := admin.Open(Href(admin.Open("/admin/people"), "Withdraw"))
	Has(t, admin.Fill(asked).Body, "The invitation is withdrawn")
	Has(t, admin.Fill(asked).Body, "withdrawn already")
	expired := invite(admin)
	w.SQL(`UPDATE identity.links SET expires_at = now()`)
	for _, dead := range []string{withdrawn, expired} {
		Equal(t, w.Browser().Open(dead).Status, http.StatusGone)
	}
}

func TestAnAdministratorsLinksAndPagesEndWithTheRole(t *testing.T) {
	for what, undo := range map[string]string{"demote": "promote", "suspend": "reinstate"} {
		t.Run(what, func(t *testing.T) {
			w := Start(t)
			admin := w.SignIn(w.Account("acme"))
			globex, initech := w.Account("globex"), w.Account("initech")
			Has(t, act(admin, globex, "promote").Body, "globex is an administrator")
			second := w.SignIn(globex)
			links := []string{invite(second), linkOn(t, act(second, initech, "reset"))}
			open := second.Watch("/admin/people")

			act(admin, globex, what)
			open.Await(map[string]string{"demote": "No longer available", "suspend": "signed-out"}[what])
			act(admin, globex, undo)
			for _, link := range links {
				Equal(t, w.Browser().Open(link).Status, http.StatusGone)
			}
		})
	}
}

func TestAResetIsRecordedWhereItsOwnerSeesIt(t *testing.T) {
	w := Start(t)
	admin, globex := w.SignIn(w.Account("acme")), w.Account("globex")
	owner := w.SignIn(globex)
	overview := owner.Watch("/me")

	unwanted := linkOn(t, act(admin, globex, "reset"))
	overview.Await("acme made a link to reset your sign-in")
	Has(t, owner.Open("/me/settings").Body, "Made by acme", "still works")
	Has(t, owner.Submit("/me/settings/cancel-reset").Body, "never used, and no longer works")
	Equal(t, w.Browser().Open(unwanted).Status, http.StatusGone)

	replaced, link := linkOn(t, act(admin, globex, "reset")), linkOn(t, act(admin, globex, "reset"))
	Equal(t, w.Browser().Open(replaced).Status, http.StatusGone)
	holder := w.Browser()
	Check(t, holder.UseLink(t.Context(), link, "another password"))
	Receive(t, overview.Ended)
	// Neither a later link nor cancelling that hides the use.
	act(admin, globex, "reset")
	holder.Submit("/me/settings/cancel-reset")
	Has(t, holder.Open("/me/settings").Body, "Used in A browser")
	Has(t, holder.Open("/me").Body, "Your sign-in was reset in A browser, by a link from acme")
	Has(t, holder.Open("/me/activity").Body, "Created a reset link", "Reset the sign-in by a link from acme", "Administration")
	Has(t, admin.Open("/me/activity").Body, "Created a reset link for an account")
}

func TestAnAdministratorSeesCountsAndNoWords(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	admin := w.SignIn(acme)
	asAdmin := w.AsNewestBrowser(acme)
	agent := globex.Agent("secret-agent")
	conversation := agent.Say("globex", "secret words").Get("channel").Str
	globex.OK("POST /api/mesh/project", J{"name": "Secret project"})
	w.CatchUp()

	person := asAdmin.OK(identityCall("admin_person"), J{"id": globex.ID})
	Equal(t, []int64{person.Get("agents").Int(), person.Get("projects_alone").Int()}, []int64{1, 1})
	Equal(t, person.Get("bytes").Int() > 0, true)
	Equal(t, asAdmin.OK(identityCall("admin_people"), J{"query": " @Glob"}).Get("people.#.handle").Raw, `["globex"]`)
	shown := person.Raw
	for _, page := range []string{"/admin/people", "/admin/people/" + globex.ID + "/remove", "/me/search?q=words", "/me/activity"} {
		shown += admin.Open(page).Body
	}
	Lacks(t, strings.ToLower(shown), "secret-agent", "secret words", "secret project")
	Equal(t, admin.Open("/me/messages/"+conversation).Status, http.StatusNotFound)
}

func TestRemovingSomeoneLeavesTheirColleaguesALead(t *testing.T) {
	w := Start(t)
	admin := w.SignIn(w.Account("acme"))
	leaver, viewer, member := w.Account("leaver"), w.Account("viewer"), w.Account("member")
	project := leaver.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str
	leaver.In(project).Admit(viewer, "viewer")
	leaver.In(project).Admit(member, "member")
	agent := leaver.Agent("bot")

	asked := admin.Open("/admin/people/" + leaver.ID + "/remove")
	Has(t, asked.Body, "They alone lead 1 project")
	Has(t, admin.Fill(asked, "handle", "member").Body, "Type leaver to say")
	Has(t, admin.Fill(asked, "handle", " Leaver ").Body, "The account is removed")
	Has(t, admin.Fill(asked, "handle", "leaver").Body, "removed already")
	for _, ended := range []Caller{leaver, agent} {
		Equal(t, ended.Do("read", nil).Status, http.StatusUnauthorized)
	}
	Equal(t, member.OK("GET /api/mesh/project", nil).Get("data.projects.0.role").Str, "lead")
	Equal(t, viewer.OK("GET /api/mesh/project", nil).Get("data.projects.0.role").Str, "viewer")
	Has(t, member.OK("GET /api/mesh/audit", nil).Raw, "Made you the lead")
}

func TestAViewerWhoInheritsAProjectWorksInItForMessagingToo(t *testing.T) {
	w := Start(t)
	admin := w.SignIn(w.Account("acme"))
	leaver, viewer := w.Account("leaver"), w.Account("viewer")
	leaver.In(leaver.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str).Admit(viewer, "viewer")

	Has(t, act(admin, leaver, "remove", "handle", "leaver").Body, "The account is removed")
	Equal(t, viewer.OK("GET /api/mesh/project", nil).Get("data.projects.0.role").Str, "lead")
	Equal(t, w.Count(`SELECT count(*) FROM messaging.project_people WHERE works`), 1)
	Equal(t, w.Count(`SELECT count(*) FROM messaging.project_people`), 1)
}

func TestTheLastAdministratorStays(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	admin := w.SignIn(acme)
	Has(t, act(admin, acme, "demote").Body, "only administrator")
	Has(t, act(admin, acme, "suspend").Body, "cannot suspend yourself")
	Has(t, act(admin, acme, "reset").Body, "in Settings")
	Has(t, act(admin, acme, "remove", "handle", "acme").Body, "go to Settings")
	Has(t, admin.Submit("/me/settings/data/delete", "handle", "acme", "current", Password).Body, "only administrator")
	Equal(t, admin.Open("/admin/people").Status, http.StatusOK)

	act(admin, globex, "promote")
	Equal(t, act(admin, acme, "demote").URL.Path, "/me")
	Equal(t, admin.Open("/admin/people").Status, http.StatusForbidden)
}

func TestTwoAdministratorsWhoSuspendEachOtherAtOnceLeaveOne(t *testing.T) {
	w := Start(t)
	acme, globex := w.InBrowser(w.Account("acme")), w.InBrowser(w.Account("globex"))
	for range 10 {
		w.SQL(`UPDATE identity.accounts SET administrator = true, suspended = false`)
		first := Later(func() Reply { return acme.Do(identityCall("admin_person_set"), J{"id": globex.ID, "suspended": true}) })
		globex.Do(identityCall("admin_person_set"), J{"id": acme.ID, "suspended": true})
		Receive(t, first)
		Equal(t, w.Count(`SELECT count(*) FROM identity.administrators`), 1)
	}
}
