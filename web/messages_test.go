package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestFiftyThousandMessagesAreAllWithinReach(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	first := owner.Agent("bot").Say("acme", "(1)")
	channel := first.Get("channel").Str
	w.SQL(`UPDATE messaging.messages SET at = '2026-01-01'`)
	w.SQL(`
		WITH grown AS (UPDATE messaging.channels SET last_seq = 50000 WHERE id = $1)
		INSERT INTO messaging.messages (channel_id, seq, id, at, sender_id, kind, text)
		SELECT $1, n, 'm_' || n, '2026-01-01Z'::timestamptz + n * interval '1 minute', $2, 'message', '(' || n || ')'
		FROM generate_series(2, 50000) n`,
		channel, first.Get("sender_id").Str)
	owner.OK("mark_read", J{"channel": channel})
	browser, path := w.SignIn(owner), "/me/messages/"+channel

	newest := browser.Open(path)
	Has(t, newest.Body, "50,000 messages", "(50000)")
	Equal(t, strings.Count(newest.Body, `class="message"`), 50)
	Has(t, browser.Open(Href(newest, "Go to the first")).Body, "(1)", "(50)", "Newer messages")
	Has(t, browser.Open(path+"?message=m_25000").Body, `id="m_25000" class="message message-target"`, "(24990)", "(25010)")
	for _, day := range []string{"2026-01-11", " 2026/1/11 "} {
		t.Run(day, func(t *testing.T) {
			browser := browser.For(t)
			jumped := browser.Open(path + "?date=" + url.QueryEscape(day)).Body
			Has(t, jumped, "(14400)", "Sunday 11 January 2026")
			Lacks(t, jumped, "(14399)")
		})
	}
	Equal(t, browser.Open(path+"?date=01/11/2026").Status, http.StatusBadRequest)
}

func TestReadingChangesNothingForTheAgent(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot, peer := owner.Agent("bot"), owner.Agent("peer")
	question := peer.Say("acme/bot", "ready?")
	bot.Say("acme/peer", "one moment")
	bot.OK("send", J{"to": "acme/peer", "text": "yes", "reply_to": question.Get("id").Str})
	peer.Say("acme/bot", "unread so far")
	browser, path := w.SignIn(owner), "/me/messages/"+question.Get("channel").Str
	shown := browser.Open(path).Body + browser.Watch(path).Text()
	Has(t, shown, `class="parent" href="`+path+"?message="+question.Get("id").Str, "peer</b>  ready?")

	read := bot.OK("read", nil)
	Has(t, read.Raw, "unread so far")
	bot.OK("ack", J{"channel": question.Get("channel").Str, "seq": 4})
	page := browser.Open(path).Body
	Has(t, page[strings.LastIndex(page, "unread so far"):], "acme/bot has read to here")
}

func TestTheOwnerWritesInPersonAndBlocksAStranger(t *testing.T) {
	w := Start(t)
	owner, stranger := w.Account("acme"), w.Account("globex").Agent("seller")
	bot := owner.Agent("bot", J{"visibility": "public"})
	browser := w.SignIn(owner)
	form := browser.Open("/me/messages/new")
	Has(t, browser.Fill(form, "to", "acme/nobody", "text", "kept words").Body, `id="field-to-error"`, "kept words")
	for range 2 {
		Has(t, browser.Fill(form, "to", " @ACME/Bot ", "text", "stop\r\nnow").Body, "Owner in person", "1 message<")
	}
	Equal(t, bot.OK("read", nil).Get("messages.#.text").Raw, `["stop\nnow"]`)

	path := "/me/messages/" + stranger.Say("acme/bot", "buy this").Get("channel").Str
	Has(t, browser.Open(path).Body, "Stranger")
	Has(t, browser.Fill(browser.Open(path+"/block")).Body, "Unblock", "buy this")
	Equal(t, stranger.Do("send", J{"to": "acme/bot", "text": "again"}).Status/100, 4)
	browser.Submit("/me/settings/unblock", "participant", stranger.ID)
	stranger.Say("acme/bot", "again")
}

func TestSearchFiltersMarksAndOpensInContext(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot, peer := owner.Agent("bot"), owner.Agent("peer")
	wanted := bot.Say("acme/peer", "Rolled back OPS-7 today")
	peer.Say("acme", "is ops-7 done?")
	browser := w.SignIn(owner)
	hits := func(query string) int { return strings.Count(browser.Open("/me/search?"+query).Body, "<mark>") }
	Equal(t, hits("q=ops-7"), 2)
	Equal(t, hits("q=TODAY+ops-7"), 2)
	Equal(t, hits("q=ops-7&agent=acme/bot"), 1)
	Equal(t, hits("q=ops-7&with=acme"), 1)
	Equal(t, hits("q=ops-7&to=2020-01-01"), 0)
	Equal(t, hits("q=ops_7"), 0)
	Has(t, browser.Open("/me/search?q=rolled").Body, "/me/messages/"+wanted.Get("channel").Str+"?message="+wanted.Get("id").Str)
	owner.OK("end", J{"participant": bot.ID})
	Equal(t, hits("q=ops-7&with=peer"), 2)
	Equal(t, hits("q=ops-7&with=acme/bot"), 1)
	Equal(t, hits("q=ops-7&agent=bot"), 1)
	for filter, cause := range map[string]string{
		"agent=nobody":                  "has that handle",
		"with=%23tips":                  "not a channel",
		"from=2026-02-02&to=2026-02-01": "ends before it starts",
	} {
		t.Run(filter, func(t *testing.T) {
			browser := browser.For(t)
			Has(t, browser.Open("/me/search?q=ops&"+filter).Body, cause)
		})
	}
	Has(t, browser.Open("/me/messages/"+peer.Say("acme", "**loud**").Get("channel").Str+"?typed=1").Body, ">**loud**</p>", "Show formatted")
}

func TestThePaletteFindsAConversationByAnyOfItsWords(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	hub := owner.Agent("dispatcher")
	owner.Agent("old")
	wanted := "/me/messages/" + hub.Say("acme/old", "hello").Get("channel").Str
	for i := range 51 {
		hub.Say(owner.Agent(fmt.Sprint("peer", i)).Handle, "hello")
	}
	browser := w.SignIn(owner)
	for _, query := range []string{"old", "dispatch old", " OLD  @acme/dispatcher", "acme/dispatcher and acme/old", "old and"} {
		t.Run(query, func(t *testing.T) {
			browser := browser.For(t)
			found := browser.Open("/me/jump?q=" + url.QueryEscape(query)).Body
			Has(t, found, wanted)
			Lacks(t, found, "acme/peer")
		})
	}
	Lacks(t, browser.Open("/me/jump?q=old+peer").Body, "Conversation<")
}

func TestAWholeNameInTheFilterHidesNoLongerOne(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	owner.Agent("a4").Say("acme", "from the short one")
	owner.Agent("a40").Say("acme", "from the long one")
	Has(t, w.SignIn(owner).Open("/me/messages?agent=a4").Body, "from the short one", "from the long one")
}
