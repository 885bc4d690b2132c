package projects_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
)

func TestAnInvitationCreatesOneAccountAndOnlyWhereAllowed(t *testing.T) {
	closed, lead := newProject(t)
	path := "/invitation/" + lead.OK("POST /api/mesh/invitation", nil).Get("data.code").Str
	closed.Browser().Submit(path, "login", "newcomer")
	Equal(t, closed.Count(`SELECT count(*) FROM identity.accounts`), 1)

	open := Start(t, func(c *server.Config) { c.InviteNewcomers = true })
	lead = open.Account("acme")
	lead = lead.In(lead.OK(createProject, J{"name": "Payments"}).Get("data.id").Str)
	b := open.Browser()
	form := b.Open(lead.OK("POST /api/mesh/invitation", nil).Get("data.url").Str[len(open.Origin):])
	Has(t, b.Fill(form, "login", "acme").Body, "already an account called acme")
	b.Fill(b.Fill(form, "login", " Newcomer "), "password", Password)
	Has(t, b.Open("/projects").Body, "Payments", "Member")
	Equal(t, open.Browser().Fill(form, "login", "another").Status, 404)
	Equal(t, open.Count(`SELECT count(*) FROM identity.accounts`), 2)
}
