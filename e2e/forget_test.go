package e2e_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAnOwnerErasesAMessageThenItsConversationThenTheAccount(t *testing.T) {
	t.Parallel()
	s, owner, p := signedIn(t)
	bot := owner.Agent("bot")
	channel := bot.Say("acme", "a quokka").Get("channel").Str
	bot.Say("acme", "a wombat")
	owner.OK("POST /api/mesh/project", J{"name": "Shop"})

	p.open("/me/messages/" + channel)
	p.openDialog("Erase")
	p.click("Erase message")
	p.sees("This message was erased", "a wombat")
	p.stopsSeeing("a quokka")

	p.click("More")
	p.openDialog("Delete conversation")
	p.follow("Delete conversation")
	p.sees("Deleted the conversation")
	p.stopsSeeing("a wombat")

	p.open("/me/settings/data")
	p.openDialog("Delete account")
	p.fill("Type acme", "acme")
	p.fill("Your password", Password)
	p.checkAccessibility("account-delete")
	p.follow("Delete account")
	p.sees("Your account is deleted")
	bot.Refused("credential_refused", "read", nil)
	Lacks(t, s.command("account", "list"), "acme")
}

func TestAKillBringsBackNothingThatWasDeleted(t *testing.T) {
	t.Parallel()
	s := serve(t, "--rate-limits=off")
	acme, _ := s.account("acme")
	globex, _ := s.account("globex")
	mine, theirs := acme.Agent("bot"), globex.Agent("bot", Public)
	var channel string
	for range 100 {
		channel = mine.Say(theirs.Handle, strings.Repeat("quokka ", 9000)).Get("channel").Str
	}
	acme.OK("channel_delete", J{"channel": channel})
	_ = s.Stop(os.Kill)
	s.restart()
	acme.Refused("channel_not_found", "history", J{"channel": channel})
	Lacks(t, globex.OK("export", nil).Raw+theirs.OK("read", nil).Raw+globex.OK("search", J{"query": "quokka"}).Raw, "quokka")
}
