package web_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAPrivateChannelFromItsCreationToAMembersRemoval(t *testing.T) {
	w := Start(t)
	owner, partner := w.Account("acme"), w.Account("globex")
	bot, guest := owner.Agent("bot"), partner.Agent("guest")
	browser, theirs := w.SignIn(owner), w.SignIn(partner)
	channelPath := browser.Fill(browser.Open("/me/channels/new"), "name", "#Launch").URL.Path
	browser.Fill(browser.Open(channelPath), "text", "before you came")
	browser.Fill(browser.Open(channelPath+"/invite"), "participant", "globex")
	Has(t, theirs.Open("/me/channels").Body, "Invited")
	Lacks(t, theirs.Open(channelPath).Body, "before you came")
	Has(t, theirs.Fill(theirs.Open("/me/channels/join"), "channel", "acme/#launch", "as", "globex/guest").Body, "before you came")
	Has(t, browser.Fill(browser.Open("/me/channels/join"), "channel", "acme/#launch", "as", "bot").Body, "3 members")

	browser.Fill(browser.Open(channelPath+"/edit"), "mode", "announce", "description", "Dates only.")
	say := J{"channel": "acme/#launch", "text": "news"}
	Equal(t, guest.Do("send", say).Status, http.StatusForbidden)
	members := browser.Submit(channelPath+"/members/"+guest.ID+"/role", "role", "poster", "holds", "true")
	Has(t, members.Body, "Dates only.", "Remove as poster")
	guest.OK("send", say)
	Equal(t, theirs.Submit(channelPath+"/members/"+bot.ID+"/leave").Status, http.StatusForbidden)

	browser.Fill(browser.Open(channelPath + "/members/" + guest.ID + "/leave"))
	browser.Fill(browser.Open(channelPath), "text", "after you left")
	browser.Fill(browser.Open(channelPath+"/edit"), "description", "Changed after you left.")
	Lacks(t, theirs.Open(channelPath).Body+partner.OK("export", nil).Raw+partner.OK("channels", nil).Raw, "after you left")
	Equal(t, partner.OK("channels", J{"query": "changed"}).Get("total").Raw, "0")
	Equal(t, strings.Count(browser.Open(channelPath).Body, "Owner in person"), 2)
	Equal(t, strings.Count(browser.Open(channelPath).Body, "Stranger"), 1)
	Equal(t, strings.Count(theirs.Open(channelPath).Body, "Owner in person"), 0)
	browser.Fill(browser.Open(channelPath + "/members/" + bot.ID + "/leave"))
	Lacks(t, browser.Open(channelPath+"/members").Body, "acme/bot", "globex/guest")
}

func TestGoingPublicAsksFirstAndOnlyThenIsThereAPublicPage(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot", J{"title": "Answers <questions>"})
	browser, nobody := w.SignIn(owner), w.Browser()

	asked := browser.Fill(browser.Open("/me/agents/"+bot.ID+"/edit"), "visibility", "public")
	Has(t, asked.Body, "Strangers will be able to see")
	hidden, missing := nobody.Open("/@acme/bot"), nobody.Open("/@acme/none")
	Equal(t, hidden.Status, http.StatusNotFound)
	Equal(t, hidden.Body, missing.Body)
	browser.Fill(asked)
	Has(t, nobody.Open("/@ACME/bot/").Body, "Answers &lt;questions&gt;")
	bot.OK("read", nil)

	asked = browser.Fill(browser.Open("/me/channels/new"), "name", "tips", "kind", "public", "description", "Share them.")
	Equal(t, nobody.Open("/c/tips").Status, http.StatusNotFound)
	browser.Fill(browser.Fill(asked), "text", "for members")
	page := nobody.Open("/c/tips").Body
	Has(t, page, "Share them.", "1 member")
	Lacks(t, page, "for members")

	directory := w.SignIn(w.Account("globex"))
	Has(t, directory.Open("/me/directory").Body, "acme/bot", "#tips")
	Lacks(t, directory.Open("/me/directory?kind=channel").Body, "acme/bot")
	Equal(t, nobody.Open("/@acme").Status, http.StatusNotFound)
	browser.Submit("/me/settings/choice", "unlisted", "false")
	Has(t, nobody.Open("/@acme").Body, "acme/bot")
}

func TestAnInvitationCanBeDeclinedWithdrawnOrBlocked(t *testing.T) {
	w := Start(t)
	owner, partner := w.Account("acme"), w.Account("globex")
	channelPath := "/me/channels/" + owner.OK("create", J{"name": "plan"}).Get("channel.id").Str
	browser, theirs := w.SignIn(owner), w.SignIn(partner)
	invited := func() bool {
		owner.OK("invite", J{"channel": "acme/#plan", "participant": "globex"})
		return strings.Contains(theirs.Open("/me").Body, "1 invitation") &&
			strings.Contains(browser.Open(channelPath+"/members").Body, "Withdraw")
	}
	for name, end := range map[string]func(){
		"declined":  func() { theirs.Submit(channelPath+"/decline", "", "") },
		"withdrawn": func() { browser.Submit(channelPath+"/withdraw", "participant", "globex") },
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, invited(), true)
			end()
			partner.Refused("channel_not_found", "join", J{"channel": "acme/#plan"})
		})
	}
	partner.OK("block", J{"participant": "acme"})
	Equal(t, invited(), false)
}
