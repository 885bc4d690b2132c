package e2e_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestTheQueuesKeysCrossPagesWithTheSelectionAndPassTakenCases(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	colleague, _ := s.account("initech")
	spamOwner, _ := s.account("spam")
	spam, witness := spamOwner.Agent("bot"), colleague.Agent("witness")
	owner.OK("create", J{"name": "tavern", "kind": "public"})
	spam.OK("join", J{"channel": "#tavern"})
	witness.OK("join", J{"channel": "#tavern"})
	owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{witness.ID}})
	for i := range 53 {
		witness.OK("report_message", J{"channel": "#tavern", "message": spam.Say("#tavern", fmt.Sprint("advert ", i+1)).Get("id").Str})
	}
	ids := owner.OK("cases", J{"limit": 60}).Get("cases.#.id").Array()
	for _, taken := range []int{49, 51} {
		colleague.OK("case_update", J{"case": ids[taken-1].Str, "take": true})
	}

	p.open("/me/moderation/" + ids[47].Str)
	for _, step := range []struct {
		keys string
		to   int
	}{{"xj", 50}, {"j", 52}, {"xk", 51}, {"k", 50}} {
		p.pressAndLeave(step.keys)
		p.showsCase(fmt.Sprint("advert ", step.to))
	}
	p.sees("2 selected")

	// A reason typed for the selection is no draft of one case's.
	p.pressForDialog("m")
	p.press("for both")
	p.press(kb.Escape)
	p.openDialog("Remove account")
	p.holds("Reason", "")
	p.press(kb.Escape)
	p.pressForDialog("m")
	p.holds("Reason", "for both")
	p.press(kb.Enter)
	p.sees("2 of 2 cases done")
	closed := owner.OK("cases", J{"state": "closed", "order": "oldest"}).Get("cases.#.id").Array()
	if len(closed) != 2 {
		t.Fatalf("closed %v, want two cases", closed)
	}
	Equal(t, closed[0].Str, ids[47].Str)
	Equal(t, closed[1].Str, ids[51].Str)
}
