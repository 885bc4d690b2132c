package web_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const offersJoin = "/me/channels/join?"

func TestEachChannelAndAgentFormSaysWhatItDidWhenSentTwice(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	bot, theirs, b := acme.Agent("bot", Public), bob.Agent("theirs"), w.SignIn(acme)
	talk := "/me/messages/" + theirs.Say(bot.ID, "hello").Get("channel").Str
	twice := func(first, second, address string, pairs ...string) {
		t.Helper()
		Has(t, b.Submit(address, pairs...).Body, first)
		again := b.Submit(address, pairs...)
		OldEqual(t, again.Status, 200)
		Has(t, again.Body, second)
	}
	twice("Created acme/#room", "acme/#room was created already", "/me/channels/new", "name", "room", "client_id", "once")
	id := acme.OK("channels", J{"query": "room"}).Get("channels.0.id").Str
	room := "/me/channels/" + id
	twice("Joined acme/#room", "Already in acme/#room", "/me/channels/join", "channel", "acme/#room", "as", "bot")
	twice("Saved acme/#room", "Nothing changed in acme/#room", room+"/edit", "description", "Dates.")
	twice("acme/bot is now a poster", "was a poster already", room+"/members/"+bot.ID+"/role", "role", "poster", "holds", "true")
	twice("Left acme/#room", "Had left acme/#room already", room+"/members/"+bot.ID+"/leave")
	twice("Invited bob<", "bob has an invitation already", room+"/invite", "participant", "bob/nosuchagent")
	Has(t, b.Submit(room+"/invite", "participant", "acme").Body, "That is your own account")

	bob.OK("account_set", J{"handle": "robert"})
	named := regexp.MustCompile(`name="participant" value="(p_\w+)"`).FindStringSubmatch(b.Open(room + "/members").Body)[1]
	twice("The invitation is withdrawn", "had ended already", room+"/withdraw", "participant", named)
	acme.OK("invite", J{"channel": id, "participant": "robert"})
	theirs.OK("join", J{"channel": id})
	Has(t, b.Submit(room+"/invite", "participant", "robert").Body, "robert is in acme/#room already")
	twice("robert is removed from acme/#room", "was removed from acme/#room already", room+"/members/"+theirs.ID+"/leave")

	twice("Blocked robert/theirs", "was blocked already", talk+"/block")
	twice("Unblocked", "was not blocked", "/me/settings/unblock", "participant", theirs.ID)
	agent := "/me/agents/" + bot.ID
	twice("Saved acme/bot", "Nothing changed in acme/bot", agent+"/edit", "title", "Reviews")
	twice("Stopped 1 agent", "already stopped", "/me/agents/stop", "pick", bot.ID)
	twice("The key has ended", "had ended already", agent+"/keys/l1/end")
	twice("acme/bot is deleted", "was deleted already", agent+"/end")
	for _, form := range []string{"/edit", "/end", "/keys/new"} {
		page := b.Open(agent + form)
		OldEqual(t, page.Status, 410)
		Has(t, page.Body, "can no longer be changed")
	}
}

func TestAChannelsPageSaysWhyTheAccountIsOutAndOffersNoJoinThatFails(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	owners, b := w.SignIn(acme), w.SignIn(bob)
	b.Submit("/me/settings/zone", "zone", "Asia/Tokyo")
	id := acme.OK("create", J{"name": "room"}).Get("channel.id").Str
	room := "/me/channels/" + id
	acme.OK("invite", J{"channel": id, "participant": "bob"})
	bob.OK("join", J{"channel": id})
	Has(t, b.Submit(room+"/decline").Body, "no longer open")
	left := b.Fill(b.Open(room + "/members/" + bob.OK("members", J{"channel": id}).Get("own.0").Str + "/leave")).Body
	Has(t, left, ">Left<", "You can join again", offersJoin)
	Lacks(t, left+b.Open("/me").Body+owners.Open(room+"/members").Body, "Invited", "1 invitation", "Withdraw")

	acme.OK("put_out", J{"channel": id, "participant": "bob"})
	Has(t, b.Open(room).Body, "The owner removed your account")
	Lacks(t, b.Open(room).Body, offersJoin)

	tavern := "/me/channels/" + acme.OK("create", J{"name": "tavern", "kind": "public"}).Get("channel.id").Str
	Has(t, b.Open("/me/directory").Body, offersJoin)
	bob.OK("join", J{"channel": "#tavern"})
	Lacks(t, b.Open("/me/directory").Body, offersJoin)
	removal := J{"channel": "#tavern", "participant": "bob", "reason": "Spam.", "until": "2035-01-31T00:00:00Z"}
	acme.OK("remove_member", removal)
	Has(t, b.Open(tavern).Body, "Your account was removed from this channel until 31 Jan 2035, 09:00 JST")
	Lacks(t, b.Open(tavern).Body+b.Open("/me/directory").Body, offersJoin)
	Has(t, b.Submit("/me/channels/join", "channel", "#tavern").Body, "until 31 Jan 2035, 09:00 JST")
	removal["until"] = "2001-01-01T00:00:00Z"
	acme.OK("remove_member", removal)
	Has(t, b.Open(tavern).Body, "The removal is over", offersJoin)
}

func TestTheDirectoryAndThePreviewsSessionsAreLive(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	b := w.SignIn(acme)
	directory, settings := b.Watch("/me/directory"), b.Watch("/me/settings")
	globex.Agent("helper", Public)
	directory.Await("globex/helper")
	globex.OK("create", J{"name": "tavern", "kind": "public"})
	directory.Await("#tavern")
	globex.OK("account_set", J{"unlisted": false})
	directory.Await(`href="/@globex"`)
	settings.Await(`<option value="` + acme.Register(J{"name": "fresh"}).ID)
}

func TestWritingTakesABareNameAndWarnsOfAStoppedAgent(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	own, other := acme.Agent("reviewer"), acme.Agent("tester")
	global, b := w.Account("globex").Agent("reviewer", Public, J{"global": true}), w.SignIn(acme)
	b.Fill(b.Open("/me/messages/new"), "to", " Reviewer ", "text", "for mine")
	b.Fill(b.Open(Href(b.Open("/me/directory"), "Write")), "text", "for theirs")
	OldEqual(t, own.OK("read", nil).Get("messages.#.text").Raw+global.OK("read", nil).Get("messages.#.text").Raw, `["for mine"]["for theirs"]`)

	asked := b.Open("/me/agents/stop?pick=" + own.ID + "&pick=" + other.ID).Body
	Has(t, asked, "Stop 2 agents", "acme/reviewer", "acme/tester")
	acme.OK("agent_stop", J{"all": true})
	Has(t, b.Fill(b.Open("/me/messages/new"), "to", "tester", "text", "hello").Body, "acme/tester is stopped")
	filtered := b.Open("/me/messages?agent=" + other.ID).Body
	Has(t, filtered, `value="acme/tester"`)
	Lacks(t, filtered, "for mine")
}

func TestAPublicPageLinksOnlyToAListedOwner(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.Agent("bot", Public, J{"owner_visibility": "public"})
	linked := func() bool { return strings.Contains(w.Browser().Open("/@acme/bot").Body, `href="/@acme"`) }
	OldEqual(t, linked(), false)
	acme.OK("account_set", J{"unlisted": false})
	OldEqual(t, linked(), true)
}
