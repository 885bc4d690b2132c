package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

const offersJoin = "/me/channels/join?"

func TestEachChannelAndAgentFormSaysWhatItDidWhenSentTwice(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	bot, theirs, browser := acme.Agent("bot", Public), bob.Agent("theirs"), w.SignIn(acme)
	conversationPath := "/me/messages/" + theirs.Say(bot.ID, "hello").Get("channel").Str
	twice := func(first, second, address string, pairs ...string) {
		t.Helper()
		Has(t, browser.Submit(address, pairs...).Body, first)
		again := browser.Submit(address, pairs...)
		Equal(t, again.Status, http.StatusOK)
		Has(t, again.Body, second)
	}
	twice("Created acme/#plans", "acme/#plans was created already", "/me/channels/new", "name", "plans", "client_id", "once")
	id := acme.OK("channels", J{"query": "plans"}).Get("channels.0.id").Str
	channelPath := "/me/channels/" + id
	twice("Joined acme/#plans", "Already in acme/#plans", "/me/channels/join", "channel", "acme/#plans", "as", "bot")
	twice("Saved acme/#plans", "Nothing changed in acme/#plans", channelPath+"/edit", "description", "Dates.")
	twice("acme/bot is now a poster", "was a poster already", channelPath+"/members/"+bot.ID+"/role", "role", "poster", "holds", "true")
	twice("Left acme/#plans", "Had left acme/#plans already", channelPath+"/members/"+bot.ID+"/leave")
	twice("Invited bob<", "bob has an invitation already", channelPath+"/invite", "participant", "bob/nosuchagent")
	Has(t, browser.Submit(channelPath+"/invite", "participant", "acme").Body, "That is your own account")

	bob.OK("account_set", J{"handle": "robert"})
	named := regexp.MustCompile(`name="participant" value="(p_\w+)"`).FindStringSubmatch(browser.Open(channelPath + "/members").Body)[1]
	twice("The invitation is withdrawn", "had ended already", channelPath+"/withdraw", "participant", named)
	acme.OK("invite", J{"channel": id, "participant": "robert"})
	theirs.OK("join", J{"channel": id})
	Has(t, browser.Submit(channelPath+"/invite", "participant", "robert").Body, "robert is in acme/#plans already")
	twice("robert is removed from acme/#plans", "was removed from acme/#plans already", channelPath+"/members/"+theirs.ID+"/leave")

	twice("Blocked robert/theirs", "was blocked already", conversationPath+"/block")
	twice("Unblocked", "was not blocked", "/me/settings/unblock", "participant", theirs.ID)
	agent := "/me/agents/" + bot.ID
	twice("Saved acme/bot", "Nothing changed in acme/bot", agent+"/edit", "title", "Reviews")
	twice("Stopped 1 agent", "already stopped", "/me/agents/stop", "pick", bot.ID)
	twice("The key has ended", "had ended already", agent+"/keys/l1/end")
	twice("acme/bot is deleted", "was deleted already", agent+"/end")
	for _, form := range []string{"/edit", "/end", "/keys/new"} {
		t.Run(form, func(t *testing.T) {
			browser := browser.For(t)
			page := browser.Open(agent + form)
			Equal(t, page.Status, http.StatusGone)
			Has(t, page.Body, "can no longer be changed")
		})
	}
}

func TestAChannelsPageSaysWhyTheAccountIsNoMemberAndOffersNoJoinThatFails(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	owners, browser := w.SignIn(acme), w.SignIn(bob)
	browser.Submit("/me/settings/zone", "zone", "Asia/Tokyo")
	id := acme.OK("create", J{"name": "plans"}).Get("channel.id").Str
	channelPath := "/me/channels/" + id
	acme.OK("invite", J{"channel": id, "participant": "bob"})
	bob.OK("join", J{"channel": id})
	Has(t, browser.Submit(channelPath+"/decline").Body, "no longer open")
	left := browser.Fill(browser.Open(channelPath + "/members/" + bob.OK("members", J{"channel": id}).Get("own.0").Str + "/leave")).Body
	Has(t, left, ">Left<", "You can join again", offersJoin)
	Lacks(t, left+browser.Open("/me").Body+owners.Open(channelPath+"/members").Body, "Invited", "1 invitation", "Withdraw")

	acme.OK("put_out", J{"channel": id, "participant": "bob"})
	Has(t, browser.Open(channelPath).Body, "The owner removed your account")
	Lacks(t, browser.Open(channelPath).Body, offersJoin)

	tavern := "/me/channels/" + acme.OK("create", J{"name": "tavern", "kind": "public"}).Get("channel.id").Str
	Has(t, browser.Open("/me/directory").Body, offersJoin)
	bob.OK("join", J{"channel": "#tavern"})
	Lacks(t, browser.Open("/me/directory").Body, offersJoin)
	removal := J{"channel": "#tavern", "participant": "bob", "reason": "Spam.", "until": "2035-01-31T00:00:00Z"}
	acme.OK("remove_member", removal)
	Has(t, browser.Open(tavern).Body, "Your account was removed from this channel until 31 Jan 2035, 09:00 JST")
	Lacks(t, browser.Open(tavern).Body+browser.Open("/me/directory").Body, offersJoin)
	Has(t, browser.Submit("/me/channels/join", "channel", "#tavern").Body, "until 31 Jan 2035, 09:00 JST")
	removal["until"] = "2001-01-01T00:00:00Z"
	acme.OK("remove_member", removal)
	Has(t, browser.Open(tavern).Body, "The removal is over", offersJoin)
}

func TestTheDirectoryAndThePreviewsSessionsAreLive(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	browser := w.SignIn(acme)
	directory, settings := browser.Watch("/me/directory"), browser.Watch("/me/settings")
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
	global, browser := w.Account("globex").Agent("reviewer", Public, J{"global": true}), w.SignIn(acme)
	browser.Fill(browser.Open("/me/messages/new"), "to", " Reviewer ", "text", "for mine")
	browser.Fill(browser.Open(Href(browser.Open("/me/directory"), "Write")), "text", "for theirs")
	Equal(t, own.OK("read", nil).Get("messages.#.text").Raw, `["for mine"]`)
	Equal(t, global.OK("read", nil).Get("messages.#.text").Raw, `["for theirs"]`)

	asked := browser.Open("/me/agents/stop?pick=" + own.ID + "&pick=" + other.ID).Body
	Has(t, asked, "Stop 2 agents", "acme/reviewer", "acme/tester")
	acme.OK("agent_stop", J{"all": true})
	Has(t, browser.Fill(browser.Open("/me/messages/new"), "to", "tester", "text", "hello").Body, "acme/tester is stopped")
	filtered := browser.Open("/me/messages?agent=" + other.ID).Body
	Has(t, filtered, `value="acme/tester"`)
	Lacks(t, filtered, "for mine")
}

func TestAPublicPageLinksOnlyToAListedOwner(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.Agent("bot", Public, J{"owner_visibility": "public"})
	linked := func() bool { return strings.Contains(w.Browser().Open("/@acme/bot").Body, `href="/@acme"`) }
	Equal(t, linked(), false)
	acme.OK("account_set", J{"unlisted": false})
	Equal(t, linked(), true)
}
