package web_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

var (
	afterNewLine = regexp.MustCompile(`(?s)id="new".*?\((\d+)\)`)
	streamLink   = regexp.MustCompile(`<a hidden href="/live([^"]*)"`)
)

// firstNew is the number in the first message below the New line, or "" with no line.
func firstNew(page string) string {
	if found := afterNewLine.FindStringSubmatch(page); found != nil {
		return found[1]
	}
	return ""
}

func TestWithNoScriptOnlyAButtonMovesTheReadPosition(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	chatter := "/me/messages/" + owner.Agent("peer").Say("acme/bot", "chatter").Get("channel").Str
	path := "/me/messages/" + bot.Say("acme", "(1)").Get("channel").Str
	bot.Say("acme", "(2)")
	bot.Say("acme/#all", "@acme, look")
	w.CatchUp()
	browser := w.SignIn(owner)
	const counted = `1<span class="sr-only"> unread for you`

	for _, address := range []string{path, path, "/me"} {
		Has(t, browser.Open(address).Body, "2 for you", "1 new")
	}
	Equal(t, strings.Count(browser.Open("/me/keys").Body, counted), 2)
	Lacks(t, browser.Open("/me/messages?show=for-you").Body, chatter)
	Has(t, browser.Submit(path+"/read", "seq", "1").Body, "Marked as read", "1 for you", "1 unread message")
	Equal(t, browser.Submit(path+"/read", "seq", "first").Status, http.StatusBadRequest)

	Has(t, browser.Submit(path+"/mute", "muted", "true").Body, `title="Muted"`, "Unmute")
	Equal(t, strings.Count(browser.Open("/me/keys").Body, counted), 1)
	Has(t, browser.Submit(path+"/mute", "muted", "false").Body, "Unmuted", "1 for you")

	Has(t, browser.Submit("/me/messages/read").Body, "Marked 2 conversations as read")
	Has(t, browser.Open("/me/channels").Body, "1 for you")
	Has(t, browser.Submit("/me/channels/read").Body, "Marked 1 channel as read")
	Lacks(t, browser.Open(path).Body, counted, `id="new"`, `class="unread"`)
	marked := browser.Submit(path + "/unread").Body
	Has(t, marked, counted, ">Unread<")
	Equal(t, firstNew(marked), "2")
}

func TestTheNewLineStaysPutWhileAnotherDeviceReads(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	channel := bot.Say("acme", "(1)").Get("channel").Str
	owner.OK("mark_read", J{"channel": channel})
	bot.Say("acme", "(2)")
	w.CatchUp()
	browser := w.SignIn(owner)
	page := browser.Open("/me/messages/" + channel).Body
	stream, elsewhere := browser.Watch(html.UnescapeString(streamLink.FindStringSubmatch(page)[1])), browser.Watch("/me/keys")

	owner.OK("mark_read", J{"channel": channel})
	stream.Await(`data-read-to="2"`)
	Eventually(t, "another page's sidebar is drawn again", func() bool { return strings.Count(elsewhere.Text(), `id="nav"`) > 1 })
	Lacks(t, elsewhere.Text()[strings.LastIndex(elsewhere.Text(), `id="nav"`):], "unread for you")
	bot.Say("acme", "(3)")
	Eventually(t, "the thread has the third message", func() bool {
		return strings.Contains(stream.Text()[strings.LastIndex(stream.Text(), `id="new"`):], "(3)")
	})
	Equal(t, firstNew(stream.Text()[strings.LastIndex(stream.Text(), `id="new"`):]), "2")
}

func TestALongUnreadRunOpensAtItsStartUnlessItIsOnlyChatter(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	channel := bot.Say("acme/#all", "(1)").Get("channel").Str
	w.SQL(`
		WITH grown AS (UPDATE messaging.channels SET last_seq = 300 WHERE id = $1)
		INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT $1, n, 'm_' || n, now(), $2, 'message', '(' || n || ')' FROM generate_series(2, 300) n`,
		channel, bot.ID)
	owner.OK("mark_read", J{"channel": channel, "seq": 10})
	browser, path := w.SignIn(owner), "/me/channels/"+channel

	chatter := browser.Open(path)
	Has(t, chatter.Body, "(300)", "240 new messages before these")
	Equal(t, firstNew(browser.Open(Href(chatter, "Go to the first new one")).Body), "11")

	bot.Say("acme/#all", "@acme (301)")
	w.CatchUp()
	mentioned := browser.Open(path)
	Equal(t, firstNew(mentioned.Body), "11")
	Has(t, mentioned.Body, "(9)")
	Lacks(t, mentioned.Body, "(301)")
	Has(t, browser.Open(Href(mentioned, "Go to the newest")).Body, "(301)")
}
