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

func TestADeletedAccountsReasonsForStoppingGoWithIt(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	acme.OK("agent_stop", J{"participants": []string{acme.Agent("bot").ID}, "reason": "It fed the quokka"})
	Has(t, w.Dump(), "quokka")
	w.InBrowser(acme).OK("POST /api/identity/account_delete", J{"handle": "acme"})
	purge(w)
	Lacks(t, w.Dump(), "quokka")
}
