package e2e_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestALoopAndASecretAreDealtWithFromTheInbox(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	other, _ := s.account("globex")
	planner, reviewer, outsider := owner.Agent("planner", J{"label": "prod"}), owner.Agent("reviewer"), other.Agent("bot", Public)
	conversation := "/me/messages/" + planner.Say(reviewer.Handle, "Is the plan ready?").Get("channel").Str
	loop := func() {
		for range 55 {
			reviewer.Do("send", J{"to": planner.Handle, "text": "Looks good. Anything else?"})
			planner.Do("send", J{"to": reviewer.Handle, "text": "Nothing else. Thank you for checking!"})
		}
	}
	look := func(name string) {
		p.checkAccessibility(name)
		Check(t, p.Look(1440, "light"))
	}
	planner.Refused("secret_refused", "send", J{"to": outsider.Handle, "text": planner.Token})
	reviewer.Say(outsider.Handle, "Use ghp_"+"x7Kq2mVb9TzR4nLw8YcD3fHj6PsA1eGu5NoZ")
	loop()

	p.open("/me/inbox")
	p.sees("github-pat")
	p.follow("Loop paused")
	look("loop")
	p.open(conversation)
	look("paused conversation")
	p.click("Allow")
	p.stopsSeeing("yours wait for you")
	p.open("/me/settings/loops")
	p.sees("Never paused here")
	look("loops")
	p.click("Withdraw")
	p.stopsSeeing("Never paused here")

	loop()
	p.open("/me/inbox")
	p.follow("Loop paused")
	p.until(`!document.querySelector("[data-unready]")`)
	p.press("y" + kb.Enter)
	p.sees("Resumed")
	planner.Say(reviewer.Handle, "Back again")

	for name, which := range map[string]string{"flagged secret": `title=="github-pat"`, "refused key": `credential=="agent_key"`} {
		p.open("/me/inbox/" + owner.OK("inbox", nil).Get("items.#("+which+").id").Str)
		look(name)
	}
}
