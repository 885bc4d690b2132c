package e2e_test

import (
	"fmt"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/testkit"
)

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
