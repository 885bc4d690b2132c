package web_test

import (
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAPrivateChannelFromItsMakingToPuttingOut(t *testing.T) {
	w := Start(t)
	owner, partner := w.Account("acme"), w.Account("globex")
	bot, guest := owner.Agent("bot"), partner.Agent("guest")
	b, theirs := w.SignIn(owner), w.SignIn(partner)
	room := b.Fill(b.Open("/me/channels/new"), "name", "#Launch").URL.Path
	b.Fill(b.Open(room), "text", "before you came")
	b.Fill(b.Open(room+"/invite"), "participant", "globex")
	Has(t, theirs.Open("/me/channels").Body, "Invited")
	Lacks(t, theirs.Open(room).Body, "before you came")
	Has(t, theirs.Fill(theirs.Open("/me/channels/join"), "channel", "acme/#launch", "as", "globex/guest").Body, "before you came")
	Has(t, b.Fill(b.Open("/me/channels/join"), "channel", "acme/#launch", "as", "bot").Body, "3 members")

	b.Fill(b.Open(room+"/edit"), "mode", "announce", "description", "Dates only.")
	say := J{"channel": "acme/#launch", "text": "news"}
	OldEqual(t, guest.Do("send", say).Status, 403)
	Has(t, b.Submit(room+"/members/"+guest.ID+"/role", "role", "poster", "holds", "true").Body, "Dates only.", "Remove as poster")
	guest.OK("send", say)
	OldEqual(t, theirs.Submit(room+"/members/"+bot.ID+"/leave").Status, 403)

	b.Fill(b.Open(room + "/members/" + guest.ID + "/leave"))
	b.Fill(b.Open(room), "text", "after you left")
	b.Fill(b.Open(room+"/edit"), "description", "Changed after you left.")
	Lacks(t, theirs.Open(room).Body+partner.OK("export", nil).Raw+partner.OK("channels", nil).Raw, "after you left")
	OldEqual(t, partner.OK("channels", J{"query": "changed"}).Get("total"), 0)
	OldEqual(t, []int{strings.Count(b.Open(room).Body, "Owner in person"), strings.Count(b.Open(room).Body, "Stranger"), strings.Count(theirs.Open(room).Body, "Owner in person")}, []int{2, 1, 0})
	b.Fill(b.Open(room + "/members/" + bot.ID + "/leave"))
	Lacks(t, b.Open(room+"/members").Body, "acme/bot", "globex/guest")
}

func TestGoingPublicAsksFirstAndOnlyThenIsThereAPublicPage(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot", J{"title": "Answers <questions>"})
	b, nobody := w.SignIn(owner), w.Browser()

	asked := b.Fill(b.Open("/me/agents/"+bot.ID+"/edit"), "visibility", "public")
	Has(t, asked.Body, "Strangers will be able to see")
	hidden, missing := nobody.Open("/@acme/bot"), nobody.Open("/@acme/none")
	OldEqual(t, []any{hidden.Status, hidden.Body}, []any{404, missing.Body})
	b.Fill(asked)
	Has(t, nobody.Open("/@ACME/bot/").Body, "Answers &lt;questions&gt;")
	bot.OK("read", nil)

	asked = b.Fill(b.Open("/me/channels/new"), "name", "tips", "kind", "public", "description", "Share them.")
	OldEqual(t, nobody.Open("/c/tips").Status, 404)
	b.Fill(b.Fill(asked), "text", "for members")
	page := nobody.Open("/c/tips").Body
	Has(t, page, "Share them.", "1 member")
	Lacks(t, page, "for members")

	directory := w.SignIn(w.Account("globex"))
	Has(t, directory.Open("/me/directory").Body, "acme/bot", "#tips")
	Lacks(t, directory.Open("/me/directory?kind=channel").Body, "acme/bot")
	OldEqual(t, nobody.Open("/@acme").Status, 404)
	b.Submit("/me/settings/choice", "unlisted", "false")
	Has(t, nobody.Open("/@acme").Body, "acme/bot")
}

func TestAnInvitationCanBeDeclinedWithdrawnOrBlocked(t *testing.T) {
	w := Start(t)
	owner, partner := w.Account("acme"), w.Account("globex")
	room := "/me/channels/" + owner.OK("create", J{"name": "plan"}).Get("channel.id").Str
	b, theirs := w.SignIn(owner), w.SignIn(partner)
	invited := func() bool {
		owner.OK("invite", J{"channel": "acme/#plan", "participant": "globex"})
		return strings.Contains(theirs.Open("/me").Body, "1 invitation") && strings.Contains(b.Open(room+"/members").Body, "Withdraw")
	}
	for _, end := range []func(){func() { theirs.Submit(room+"/decline", "", "") }, func() { b.Submit(room+"/withdraw", "participant", "globex") }} {
		OldEqual(t, invited(), true)
		end()
		partner.Refused("channel_not_found", "join", J{"channel": "acme/#plan"})
	}
	partner.OK("block", J{"participant": "acme"})
	OldEqual(t, invited(), false)
}
