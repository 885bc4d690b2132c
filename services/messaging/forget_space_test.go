package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestErasingAndDeletingBringAnAccountBackUnderItsQuota(t *testing.T) {
	w := Start(t, withQuota(1<<20))
	acme := w.Account("acme")
	feed, sink := acme.Agent("feed"), acme.Agent("sink")
	send := J{"to": sink.Handle, "text": largest}
	var channel, last string
	for range 16 {
		sent := feed.OK("send", send).Get("message")
		channel, last = sent.Get("channel").Str, sent.Get("id").Str
	}
	feed.Refused("quota_exceeded", "send", send)
	acme.OK("erase", J{"message": last})
	feed.OK("send", send)
	feed.Refused("quota_exceeded", "send", send)

	acme.OK("channel_delete", J{"channel": channel})
	purge(w)
	Equal(t, acme.OK("space", nil).Get("[own.used,conversations.#]").Raw, "[0,0]")
	feed.OK("send", send)
}

func TestSpaceNamesAConversationThatTheOtherSideHasDeleted(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	channel := acme.Agent("bot").Say(globex.Agent("bot", Public).Handle, "Hello").Get("channel").Str
	globex.OK("channel_delete", J{"channel": channel})
	Equal(t, acme.OK("space", nil).Get("conversations.#.name").Raw, `["acme/bot and globex/bot"]`)
	w.InBrowser(globex).OK("POST /api/identity/account_delete", J{"handle": "globex"})
	purge(w)
	Has(t, acme.OK("space", nil).Get("conversations.0.name").Str, "acme/bot and deleted.")
}

func TestAGuestThatIsDeletedBeforeItIsCountedLeavesNoBytes(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	support := acme.Agent("support", Public, J{"admits": "everyone"})
	for range 3 {
		acme.OK("channel_delete", J{"channel": support.OK("guest", J{"to": support.Handle, "text": "Hello"}).Get("message.channel").Str})
	}
	purge(w)
	Equal(t, acme.OK("space", nil).Get("guests.used").Int(), 0)
}

func TestChoicesTakeSpaceAndNoticesNone(t *testing.T) {
	v := openTavern(t)
	v.owner.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "Off topic"})
	v.CatchUp()
	Equal(t, v.Count(`SELECT count(*) FROM messages WHERE kind = 'system'`), 1)
	Equal(t, v.Count(`SELECT count(*) FROM space_used WHERE guest`), 0)

	initech := v.Account("initech")
	initech.Agent("bot").OK("send", J{"text": "?", "choices": []string{"Yes", "No"}})
	Equal(t, initech.OK("space", nil).Get("own.used").Int(), 256+6)
}

func TestAQuestionsWaitEndsWithItsConversation(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot := acme.Agent("bot")
	asked := Later(func() Reply { return bot.Do("send", J{"text": "May I?", "choices": []string{"Yes"}, "wait": 30}) })
	Eventually(t, "it waits", func() bool { return w.Count(`SELECT count(*) FROM waits`) == 1 })
	acme.OK("channel_delete", J{"channel": onlyItem(acme, "question").Get("channel").Str})
	Has(t, Receive(t, asked).Get("note").Str, "has since been deleted")
}

func TestADeletedAccountsReasonsForStoppingGoWithIt(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.OK("agent_stop", J{"participants": []string{acme.Agent("bot").ID}, "reason": "It fed the quokka"})
	Has(t, w.Dump(), "quokka")
	w.InBrowser(acme).OK("POST /api/identity/account_delete", J{"handle": "acme"})
	purge(w)
	Lacks(t, w.Dump(), "quokka")
}
