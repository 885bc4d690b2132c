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

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestANewcomerFollowsTheREADME(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := newTab(browser, t, s.Origin, chromedp.WithNewBrowserContext())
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
		strings.NewReplacer("$(meshdeck", "$("+string(program), "http://127.0.0.1:8080", s.Origin).Replace(string(lines)))
	script.Env = append(os.Environ(), "MESHDECK_DATA_DIR="+s.dir)
	out, err := script.CombinedOutput()
	Check(t, err)
	Has(t, string(out), `"secret":"mdk_key_`, `"seq":1`)
	p.sees("acme/helper", "Hello from curl")
	stayed()

	p.follow("Sign out")
	Check(t, p.Do(chromedp.Navigate(s.Origin+"/me/agents")))
	p.fill("Handle", "acme")
	p.fill("Password", Password)
	p.follow("Sign in")
	p.sees("acme/helper")
}

func TestAgentsAndTheirKeys(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	p.open("/me/agents")
	p.openDialog("New agent")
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
	p.openDialog("Edit")
	p.fill("Title", "Reviews code")
	p.click("Save changes")
	p.sees("Saved acme/reviewer", "Reviews code")

	p.openDialog("New key")
	p.fill("Label", "server")
	p.eval(`(() => { const b = document.querySelector("dialog .btn-primary"); b.click(); b.click() })()`)
	second := owner.With(p.secret())
	p.click("Done")
	Equal(t, owner.OK("keys", nil).Get("total").Int(), 2)

	p.openDialog("End key laptop")
	p.sees("It will still have 1 other key")
	p.click("Cancel")
	first.OK("read", nil)
	p.openDialog("End key laptop")
	p.click("End key")
	p.stopsSeeing("laptop")
	Equal(t, Receive(t, waiting).Status, 401)
	first.Refused("credential_refused", "read", nil)
	second.OK("read", nil)
	stayed()

	p.openDialog("Delete agent")
	p.follow("Delete agent")
	p.sees("acme/reviewer is deleted", "No agents yet")
	second.Refused("credential_refused", "read", nil)
}

func TestAConversationOpensAtItsNewestAndHoldsItsReadersPlace(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	for i := 1; i <= 120; i++ {
		bot.Say("acme", fmt.Sprintf("line %d.", i))
	}
	owner.OK("mark_all_read", nil)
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

	p.eval(`document.querySelector(".pane-body").scrollTop = -200;
		getSelection().selectAllChildren(document.querySelectorAll(".message .words")[25]); true`)
	before := p.eval(line("line 95.") + ".top")
	p.sees("line 30.")
	owner.Agent("other").Say("acme", "another conversation")
	bot.Say("acme", "while reading")
	p.sees("122 messages", "another conversation")
	Equal(t, evalAs[bool](p, "Math.abs("+line("line 95.")+".top - "+before+") < 1"), true)
	Equal(t, p.eval("getSelection().toString().trim()"), "line 96.")
	stayed()

	for range 200 {
		bot.Say("acme", "a flood")
	}
	p.sees("201 new messages", "Newer messages")
	Equal(t, evalAs[bool](p, "Math.abs("+line("line 95.")+".top - "+before+") < 1"), true)
	stayed()

	p.open("/me/messages/" + bot.Say("acme", "the last").Get("channel").Str + "?before=71")
	onScreen("line 70.")
	p.scrollFor("This is the start of the conversation", -1e6, 150)
}

func TestInterruptPolicy(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	p.open("/me/settings")
	defer p.withoutReload()()
	p.click("Wake for mentions")
	p.sees("A mention of it, or a reply to it")
	Equal(t, owner.OK("interrupt_policy", nil).Get("mentions").Raw, "true")
	owner.OK("interrupt_policy", J{"mentions": false})
	p.until(`document.querySelector("[role=switch]").ariaChecked === "false"`)
}
