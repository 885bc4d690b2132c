package messaging_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func (v tavern) tavernID() string {
	return v.owner.OK("history", J{"channel": "#tavern", "limit": 1}).Get("channel.id").Str
}

// positionIn is a person's read position, as history gives it.
type positionIn struct {
	ReadTo, Unread, ForYou int64
	Marked, Muted          bool
}

func positionOf(person Caller, channel string) positionIn {
	page := person.OK("history", J{"channel": channel, "limit": 1})
	return positionIn{
		ReadTo: page.Get("read_to").Int(), Unread: page.Get("unread").Int(), ForYou: page.Get("for_you").Int(),
		Marked: page.Get("marked_unread").Bool(), Muted: page.Get("muted").Bool(),
	}
}

func TestThePersonsPositionAndEveryCursorLeaveEachOtherAlone(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot, peer := owner.Agent("bot"), owner.Agent("peer")
	watched, own := peer.Say("acme/bot", "one").Get("channel").Str, bot.Say("acme", "for you").Get("channel").Str
	peer.Say("acme/bot", "two")

	owner.OK("read", J{"ack": true})
	w.CatchUp()
	Equal(t, positionOf(owner, own), positionIn{Unread: 1, ForYou: 1})
	Equal(t, owner.OK("mark_read", J{"channel": watched}).Get("read_to").Int(), 2)
	Equal(t, owner.OK("mark_read", J{"channel": watched, "seq": 1}).Get("[read_to,unchanged]").Raw, "[2,true]")
	Equal(t, textsOf(bot.OK("read", J{"ack": true}).Get("messages.#.text")), []string{"one", "two"})

	peer.Say("acme/bot", "three")
	bot.OK("read", J{"ack": true})
	Equal(t, positionOf(owner, watched), positionIn{ReadTo: 2, Unread: 1})
	Equal(t, owner.OK("conversations", nil).Get("conversations.#.unread").Raw, "[1,1]")
	Equal(t, textsOf(owner.OK("conversations", J{"for_you": true}).Get("conversations.#.channel")), []string{own})
	Equal(t, owner.OK("conversations", J{"for_you": true, "query": " BOT"}).Get("conversations.#.channel").Raw, `["`+own+`"]`)
	Equal(t, owner.OK("conversations", J{"for_you": true, "query": "peer"}).Get("total").Int(), 0)

	bot.Say("acme", "for a script")
	owner.OK("mark_all_read", nil)
	Equal(t, textsOf(owner.OK("read", nil).Get("messages.#.text")), []string{"for a script"})
}

func TestWhatCannotBeMarked(t *testing.T) {
	v := openTavern(t)
	outsider, private := v.Account("initech"), v.spam.Say("spam", "private").Get("channel").Str
	for _, call := range []string{"mark_read", "mark_unread", "mute"} {
		t.Run(call, func(t *testing.T) {
			outsider.For(t).Refused("not_a_member", call, J{"channel": "#tavern"})
			outsider.For(t).Refused("channel_not_found", call, J{"channel": private})
			v.spam.For(t).Refused("forbidden", call, J{"channel": private})
		})
	}
	Has(t, v.owner.Refused("invalid_request", "mark_read", J{"channel": "#tavern", "seq": 2}), "from 0 to 1")
	Has(t, v.owner.Refused("invalid_request", "mark_unread", J{"channel": "#tavern", "seq": -1}), "from 1 to 1")
	Has(t, v.owner.Refused("invalid_request", "mark_unread", J{"channel": "acme/#all"}), "Nothing has been said")
	Has(t, v.owner.Refused("invalid_request", "mark_all_read", J{"only": "some"}), "conversations")
	Has(t, v.owner.Refused("invalid_request", "conversations", J{"for_you": true, "participant": "x"}), "without")
}

func TestAnItemGivesItsLatestMessageAndAloneItsSendersRun(t *testing.T) {
	v := openTavern(t)
	bot := v.owner.Agent("bot")
	bot.Say("acme", "first")
	long := strings.Repeat("é", 300)
	latest := bot.Say("acme", long)
	v.spam.Say("#tavern", "@acme look")
	v.witness.Say("#tavern", "@Acme, here")
	v.CatchUp()

	items := v.owner.OK("inbox", nil).Get("items")
	Equal(t, items.Get("0.[kind,from,count,direct,seq]").Raw, `["message","acme/bot",2,true,2]`)
	Equal(t, items.Get("0.stranger").Bool(), false)
	Equal(t, textsOf(items.Get("0.[message,channel,participant]")), []string{latest.Get("id").Str, latest.Get("channel").Str, bot.ID})
	Equal(t, items.Get("0.text").Str, long[:400])
	Equal(t, items.Get("1.[kind,from,place,count,stranger]").Raw, `["mention","globex/witness","#tavern",2,true]`)
	Equal(t, v.owner.OK("inbox", J{"item": items.Get("0.id").Str}).Get("items.0.text").Str, "first\n\n"+long)
	Equal(t, v.owner.OK("inbox", J{"item": items.Get("1.id").Str}).Get("items.0.text").Str, "@Acme, here")
}

func TestAReportOrAQuestionRaisesNoSecondItem(t *testing.T) {
	v := openTavern(t)
	v.owner.OK("invite", J{"channel": v.owner.OK("create", J{"name": "team"}).Get("channel.id").Str, "participant": "globex"})
	v.witness.OK("join", J{"channel": "acme/#team"})
	Equal(t, v.report(v.witness, "spam").Get("reached").Int(), 1)
	asked := v.owner.Agent("bot").OK("send", J{"to": "acme", "text": "Drop it?", "choices": []string{"Yes", "No"}})
	v.CatchUp()
	Equal(t, textsOf(v.owner.OK("inbox", nil).Get("items.#.kind")), []string{"question", "report"})
	Equal(t, v.owner.OK("summary", nil).Get("unread_conversations").Int(), 1)

	v.owner.OK("mark_read", J{"channel": asked.Get("message.channel").Str})
	Equal(t, textsOf(v.owner.OK("inbox", nil).Get("items.#.kind")), []string{"question", "report"})
	Equal(t, v.owner.OK("summary", nil).Get("unread_conversations").Int(), 0)
}

func TestWhatIsSaidInATakenOverConversationIsForThePerson(t *testing.T) {
	w := Start(t)
	owner, stranger := w.Account("acme"), w.Account("globex").Agent("buyer")
	owner.Agent("bot", Public)
	in := J{"channel": stranger.Say("acme/bot", "for the agent").Get("channel").Str}
	say := func(text string) []string {
		stranger.Say("acme/bot", text)
		w.CatchUp()
		return inboxTexts(owner, "open")
	}
	Equal(t, say("and this"), nil)
	owner.OK("take_over", in)
	Equal(t, say("for the person"), []string{"for the person"})
	owner.OK("send", J{"channel": in["channel"], "text": "here I am"})
	Equal(t, inboxTexts(owner, "open"), nil)
	Equal(t, say("thanks"), []string{"thanks"})
	owner.OK("hand_back", in)
	Equal(t, owner.OK("summary", nil).Get("unread_conversations").Int(), 0)
	Equal(t, say("for the agent again"), nil)
}

func TestNothingOldIsRaisedOrAlertedAgain(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot, peer := owner.Agent("bot"), owner.Agent("peer")
	in := J{"channel": bot.Say("acme", "old").Get("channel").Str}
	w.CatchUp()
	owner.OK("mark_read", in)
	owner.OK("mark_unread", in)
	waiting := peer.Say("acme", "still queued").Get("channel").Str
	Check(t, w.Messaging.Reindex(t.Context()))
	Equal(t, inboxTexts(owner, "open"), []string{"still queued"})

	owner.OK("mute", J{"channel": waiting, "muted": true})
	peer.Say("acme", "while muted")
	w.CatchUp()
	Equal(t, inboxTexts(owner, "open"), nil)
	owner.OK("mute", J{"channel": waiting, "muted": false})
	Equal(t, inboxTexts(owner, "open"), []string{"while muted"})
	Equal(t, w.Count(`SELECT count(alert_due) FROM common.inbox_items`), 0)
}

func TestAFloodMovesTheSidebarsCountsOnce(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	owner.Agent("peer")
	events := owner.Events("/api/tzmesh/events")
	for range 5 {
		bot.Say("acme/peer", "chatter")
		bot.Say("acme/#all", "chatter")
		bot.Say("acme", "more")
		w.CatchUp()
	}
	owner.OK("account_set", J{"unlisted": false})
	events.Await(`"kind":"account"`)
	Equal(t, strings.Count(events.Text(), `"kind":"unread"`), 1)
}

func TestReadingWhileMessagesAreCaughtUpAtOnceLeavesNoItem(t *testing.T) {
	w := Start(t)
	owner := w.Account("acme")
	bot := owner.Agent("bot")
	for i := range 30 {
		channel := bot.Say("acme", fmt.Sprint(i)).Get("channel").Str
		var both sync.WaitGroup
		both.Go(w.CatchUp)
		both.Go(func() { owner.OK("mark_read", J{"channel": channel}) })
		both.Wait()
		Equal(t, owner.OK("summary", nil).Get("[inbox,unread_conversations]").Raw, "[]")
	}
}

const releasedReadingRows = `
	SET LOCAL search_path = messaging;
	INSERT INTO accounts (id, handle) VALUES ('acme', 'acme'), ('left', 'left');
	INSERT INTO participants (id, account_id, kind, name, path)
		VALUES ('p_acme', 'acme', 'human', 'acme', 'acme'), ('p_bot', 'acme', 'standing', 'bot', 'acme/bot');
	INSERT INTO channels (id, kind, mark, creator_id, last_seq)
		VALUES ('direct', 'direct', 'p_acme p_bot', 'p_bot', 2), ('tavern', 'public', '#tavern', 'p_bot', 2);
	INSERT INTO members (channel_id, participant_id, account_id, acked_seq)
		VALUES ('direct', 'p_acme', 'acme', 0), ('direct', 'p_bot', 'acme', 2);
	INSERT INTO readers VALUES ('direct', 'acme', NULL, 'direct'), ('tavern', 'acme', NULL, 'public'), ('tavern', 'left', 1, 'public');
	INSERT INTO messages SELECT id, seq, id || seq, now(), 'p_bot', 'message', '@acme' FROM channels, generate_series(1, 2) seq;
	INSERT INTO undigested (channel_id, seq) SELECT channel_id, seq FROM messages`

func TestAnUpgradeMakesNoHistoryUnread(t *testing.T) {
	w := Upgraded(t, releasedReadingRows)
	w.CatchUp()
	Equal(t, w.Count(`SELECT count(*) FROM messaging.read_positions WHERE NOT counted AND (account_id, channel_id, direct, read_seq) IN (
		('acme', 'direct', true, 2), ('acme', 'tavern', false, 2), ('left', 'tavern', false, 1))`), 3)
	Equal(t, w.Count(`SELECT count(*) FROM common.inbox_items`), 0)
	Equal(t, w.Count(`SELECT acked_seq FROM messaging.members WHERE participant_id = 'p_acme'`), 0)
}
