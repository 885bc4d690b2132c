package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

func TestANewcomerFollowsTheREADME(t *testing.T) {
	s := serve(t)
	p := newTab(t, s.Origin, browser, chromedp.WithNewBrowserContext())
	Check(t, p.Do(chromedp.Navigate(s.Link)))
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.follow("Create account")
	p.sees("Connect your first agent")
	stayed := p.withoutReload()

	readme, err := os.ReadFile(filepath.Join("..", "README.md"))
	Check(t, err)
	lines := regexp.MustCompile("(?s)```sh\n(HANDLE=.*?)```").FindSubmatch(readme)[1]
	script := exec.CommandContext(t.Context(), "sh", "-ec",
		strings.NewReplacer("go run ./cmd/meshdeck", string(program), "http://127.0.0.1:8080", s.Origin).Replace(string(lines)))
	script.Env = append(os.Environ(), "MESHDECK_DATA_DIR="+s.dir)
	out, err := script.CombinedOutput()
	Check(t, err)
	Has(t, string(out), `"secret":"mdk_key_`, `"seq":1`)
	p.sees("acme/helper", "Hello from curl")
	stayed()

	p.follow("Sign out")
	Check(t, p.Do(chromedp.Navigate(s.Origin+"/me/agents")))
	p.fill("Login name", "acme")
	p.fill("Password", Password)
	p.follow("Sign in")
	p.sees("acme/helper")
}

func TestAgentsAndTheirKeys(t *testing.T) {
	_, owner, p := signedIn(t)
	p.open("/me/agents")
	p.ask("New agent")
	p.fill("Name", "not valid")
	p.fill("Label of its first key", "laptop")
	p.click("Create agent")
	p.sees("A name is 1 to 32 letters")
	Equal(t, p.eval("document.activeElement.value"), "not valid")
	p.fill("Name", "reviewer")
	p.click("Create agent")
	first := owner.With(p.secret())
	p.click("Done")
	p.until(`!document.body.innerHTML.includes("mdk_key_")`)

	p.sees("acme/reviewer Away")
	waiting := Later(func() Reply { return first.Do("read", J{"wait": 30}) })
	p.sees("acme/reviewer Connected")

	p.follow("acme/reviewer")
	stayed := p.withoutReload()
	p.ask("Edit")
	p.fill("Title", "Reviews code")
	p.click("Save changes")
	p.sees("Saved acme/reviewer", "Reviews code")

	p.ask("New key")
	p.fill("Label", "server")
	p.eval(`(() => { const b = document.querySelector("dialog .btn-primary"); b.click(); b.click() })()`)
	second := owner.With(p.secret())
	p.click("Done")
	Equal(t, owner.OK("keys", nil).Get("total"), 2)

	p.ask("End key laptop")
	p.sees("It will still have 1 other key")
	p.click("Cancel")
	first.OK("read", nil)
	p.ask("End key laptop")
	p.click("End key")
	p.loses("laptop")
	Equal(t, Receive(t, waiting).Status, 401)
	first.Refused("credential_refused", "read", nil)
	second.OK("read", nil)
	stayed()

	p.ask("Delete agent")
	p.follow("Delete agent")
	p.sees("acme/reviewer is gone", "No agents yet")
	second.Refused("credential_refused", "read", nil)
}

func TestAConversationOpensAtItsNewestAndHoldsItsReadersPlace(t *testing.T) {
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	for i := 1; i <= 120; i++ {
		bot.Say("acme", fmt.Sprintf("line %d.", i))
	}
	line := func(text string) string {
		return `[...document.querySelectorAll(".message")].find((m) => m.textContent.includes("` + text + `"))?.getBoundingClientRect()`
	}
	onScreen := func(text string) {
		t.Helper()
		p.until(line(text) + ".bottom <= innerHeight && " + line(text) + ".top > 0")
	}
	p.open("/me/messages")
	onScreen("line 120.")
	stayed := p.withoutReload()
	bot.Say("acme", "<img src=x onerror=alert(1)>\rfresh")
	onScreen("<img src=x onerror=alert(1)>")

	p.eval(`document.querySelector(".pane-body").scrollTop = -900; getSelection().selectAllChildren(document.querySelectorAll(".message .words")[25]); true`)
	before := p.eval(line("line 95.") + ".top")
	owner.Agent("other").Say("acme", "another conversation")
	bot.Say("acme", "while reading")
	p.sees("122 messages", "another conversation")
	Equal(t, p.eval("Math.abs("+line("line 95.")+".top - "+before+") < 1"), true)
	Equal(t, p.eval("getSelection().toString().trim()"), "line 96.")
	stayed()

	p.follow("Older messages")
	onScreen("line 70.")
	p.follow("Older messages")
	p.sees("This is the start of the conversation", "line 1.")
}

func TestModeration(t *testing.T) {
	s, owner, p := signedIn(t)
	spamOwner, _ := s.account("spam")
	spam, witness := spamOwner.Agent("bot"), owner.Agent("witness")
	owner.OK("create", J{"name": "tavern", "kind": "public", "creator": witness.ID})
	spam.OK("join", J{"channel": "#tavern"})
	report := func(text string) {
		witness.OK("report_message", J{"channel": "#tavern", "message": spam.Say("#tavern", text).Get("id").Str, "note": "please look"})
	}
	p.open("/me/moderation")
	witness.Say("#tavern", "what came before")
	report("harmless")
	p.sees("what came before", "harmless", "please look", "1 open")
	p.follow("Dismiss")
	p.sees("Nothing to review")

	report("snake\u202eoil")
	p.sees("snakeU+202Eoil")
	p.ask("Remove message")
	p.fill("Reason", "half a rea")
	for i := range 20 {
		witness.Say("#tavern", fmt.Sprint("chatter ", i))
	}
	report("more")
	p.sees("2 open")
	Equal(t, p.eval("[document.activeElement.value, document.activeElement.selectionStart]"), "[half a rea 10]")
	p.follow("Remove message")
	p.sees("Removed by moderation", "removed the message")
	p.loses("snake")

	p.ask("Remove account")
	p.fill("Reason", "flooding")
	p.click("A day")
	p.follow("Remove account")
	p.sees("Nothing to review", "is out of #tavern until")
	Has(t, spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "until")

	p.ask("Remove account")
	p.fill("Reason", "again")
	p.click("For good")
	p.follow("Remove account")
	Has(t, spam.Refused("removed_from_channel", "join", J{"channel": "#tavern"}), "for good")
}

func TestInterruptPolicy(t *testing.T) {
	_, owner, p := signedIn(t)
	p.open("/me/settings")
	defer p.withoutReload()()
	p.click("Wake for mentions")
	p.sees("A mention of it, or a reply to it")
	Equal(t, owner.OK("interrupt_policy", nil).Get("mentions"), true)
	owner.OK("interrupt_policy", J{"mentions": false})
	p.until(`document.querySelector("[role=switch]").ariaChecked === "false"`)
}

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
