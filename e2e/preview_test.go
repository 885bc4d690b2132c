package e2e_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestThePolicyPreviewGainsSessionsAndKeepsWhatWasChosen(t *testing.T) {
	t.Parallel()
	_, owner, p := signedIn(t)
	p.open("/me/settings")
	p.sees("Once you have an AI session")
	owner.Register(J{"name": "alpha"})
	chosen := owner.Register(J{"name": "beta"})
	const sessions = `document.querySelector("#preview select")`
	p.until(sessions + `?.length === 2`)
	p.eval(sessions + ".focus(), true")
	p.press("acme/b")
	p.fill("Sender", "alpha")
	owner.Register(J{"name": "aardvark"})
	p.until(sessions + `.length === 3`)
	Equal(t, p.eval(sessions+".value"), chosen.ID)
	p.holds("Sender", "alpha")
	p.follow("Check")
	p.sees("The sender is of your own account.")
}
