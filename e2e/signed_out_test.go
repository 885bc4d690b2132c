package e2e_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// pageHTML has also what is out of sight, and the title.
const pageHTML = "document.documentElement.outerHTML"

func TestATabWhoseSignInEndsKeepsOnlyWhatWasTyped(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	conversation := "/me/messages/" + owner.Agent("bot").Say("acme", "private words").Get("channel").Str
	signOutInAnotherTab := func() tab {
		other := newTab(p.Context, t, s.Origin)
		other.open("/me")
		other.follow("Sign out")
		return other
	}
	signIn := func(at tab) {
		at.fill("Handle", "acme")
		at.fill("Password", Password)
		at.follow("Sign in")
	}
	isCleared := func() {
		p.sees("Your sign-in has ended")
		Lacks(t, p.eval(pageHTML), "private words", "half a thought", "acme")
	}
	isBack := func() {
		p.sees("private words")
		p.until(`document.querySelector(".composer textarea").value === "half a thought"`)
	}
	p.open(conversation)
	p.focus(".composer textarea")
	p.press("half a thought")

	signOutInAnotherTab()
	isCleared()
	p.checkAccessibility("a page whose sign-in has ended")
	p.follow("Sign in again")
	signIn(p)
	isBack()

	// A tab that is out of sight has no stream to tell it. A sign-in in the other tab brings it back.
	const setHidden = `(value) => {
		Object.defineProperty(document, "hidden", {value, configurable: true});
		return document.dispatchEvent(new Event("visibilitychange"));
	}`
	Check(t, p.Live())
	p.eval("(" + setHidden + ")(true)")
	other := signOutInAnotherTab()
	isCleared()
	Check(t, other.Do(chromedp.Navigate(s.Origin+"/me")))
	signIn(other)
	p.eval("(" + setHidden + ")(false)")
	isBack()
}
