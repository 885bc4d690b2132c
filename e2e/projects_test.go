package e2e_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

func TestABriefKeepsItsDraftThroughAConflictAReloadAndANewSignIn(t *testing.T) {
	s, owner, p := signedIn(t)
	p.open("/projects")
	p.ask("New project")
	p.fill("Name", "Payments")
	p.follow("Create project")
	for _, field := range []string{"Scope", "Goals", "Stack", "Constraints", "Context"} {
		p.fill(field, "first\n"+field)
	}
	p.follow("Save brief")
	p.sees("Saved as version 1")
	lead := owner.In(owner.OK("GET /api/mesh/project", nil).Get("data.projects.0.id").Str)

	p.fill("Goals", "my goals")
	lead.OK("PATCH /api/mesh/brief", J{"goals": "their goals", "stack": "their stack"})
	p.sees("Goals in version 2", "their goals")
	Check(t, p.Do(chromedp.Reload()))
	p.holds("Goals", "my goals")
	p.click("Save brief")
	p.sees("Not saved: version 2 also changed goals", "their goals")
	p.holds("Goals", "my goals")
	p.holds("Stack", "their stack")

	p.fill("Goals", "our goals")
	s.signIn(s.command("account", "link", "acme"))
	p.until(`document.hidden || document.documentElement.dataset.live === "signed-out"`)
	p.click("Save brief")
	p.sees("Your sign-in has ended")
	p.follow("Sign in again")
	p.fill("Login name", "acme")
	p.fill("Password", Password)
	p.follow("Sign in")
	p.holds("Goals", "our goals")
	p.follow("Save brief")
	Equal(t, lead.OK("GET /api/mesh/context", nil).Get("data.[briefVersion,brief.goals,brief.stack,brief.scope]").Raw, `[3,"our goals","their stack","first\nScope"]`)
}
