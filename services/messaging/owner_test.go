package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAStoppedAgentsKeysAreRefusedAndItsMessagesWait(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	a, b, session, theirs := acme.Agent("a"), acme.Agent("b"), acme.Register(J{}), w.Account("globex").Agent("x")
	hold := holding(acme, a, wakeURL(a))
	acme.Refused("invalid_request", "agent_stop", nil)
	acme.Refused("participant_not_found", "agent_stop", J{"participants": []string{b.ID, theirs.ID}})
	Equal(t, acme.OK("agent_stop", J{"participants": []string{a.Handle}}).Get("changed").Int(), 1)
	Equal(t, Receive(t, hold).Status, 404)
	a.Refused("agent_stopped", "read", nil)
	b.Say(a.ID, "while stopped")

	session.OK("read", nil)
	Equal(t, acme.OK("agent_stop", J{"all": true}).Get("changed").Int(), 2)
	Equal(t, acme.OK("participants", J{"presence": "stopped"}).Get("total").Int(), 3)
	session.Refused("agent_stopped", "read", nil)
	theirs.OK("read", nil)
	acme.OK("agent_start", J{"all": true})
	Equal(t, a.OK("read", nil).Get("messages.0.text").Str, "while stopped")
}

func TestAnAgentWithUnreadMessagesAndNoListenerNeedsItsOwner(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	forgotten, diligent := acme.Agent("forgotten"), acme.Agent("diligent")
	acme.Say(forgotten.ID, "x")
	acme.Say(diligent.ID, "x")
	Check(t, w.Messaging.CatchUp(t.Context()))
	diligent.OK("read", J{"ack": true})
	w.SQL(`UPDATE messaging.participants SET last_read = last_read - interval '1 hour'`)
	Equal(t, acme.OK("activity", nil).Get("unattended").Int(), 1)
	Equal(t, acme.OK("participants", J{"presence": "unattended"}).Get("participants.#.name").Raw, `["forgotten"]`)
}

func TestABlockRefusesAWholeAccountOrOneGuest(t *testing.T) {
	w := Start(t)
	acme, spam := w.Account("acme"), w.Account("spam")
	desk := acme.Agent("desk", Public, J{"admits": "everyone"})
	first, second := spam.Agent("first"), spam.Agent("second")
	channel := first.Say(desk.ID, "x").Get("channel").Str
	pest, polite := acme.With("").OK("guest", J{"to": desk.ID, "text": "x"}), acme.With("").OK("guest", J{"to": desk.ID, "text": "x"})
	acme.OK("block", J{"participant": first.ID})
	Equal(t, acme.OK("block", J{"participant": pest.Get("participant.id").Str}).Get("blocked.#").Int(), 2)

	first.Refused("not_admitted", "send", J{"channel": channel, "text": "x"})
	second.Refused("not_admitted", "send", J{"to": desk.ID, "text": "x"})
	acme.With(pest.Get("secret").Str).Refused("not_admitted", "send", J{"to": desk.ID, "text": "x"})
	acme.With(polite.Get("secret").Str).Say(desk.ID, "x")
	acme.OK("block", J{"participant": "spam", "lift": true})
	second.Say(desk.ID, "x")
}

func TestThePreviewAgreesWithWhatThenHappens(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	session := acme.Register(J{"name": "idle", "visibility": "public"})
	approached, colleague := globex.Agent("approached", Public), w.Account("initech").Agent("colleague")
	session.Say(approached.ID, "I began this")
	session.OK("create", J{"name": "planning"})
	session.OK("invite", J{"channel": "acme/#planning", "participant": "initech"})
	colleague.OK("join", J{"channel": "acme/#planning"})
	senders := map[string]Caller{
		"own_account": acme.Agent("own"), "shared_channel": colleague, "began": approached, "": globex.Agent("stranger"),
	}
	for reason, sender := range senders {
		t.Run(sender.Handle, func(t *testing.T) {
			preview := acme.For(t).OK("policy_preview", J{"session": session.Handle, "sender": sender.Handle})
			Equal(t, preview.Get("[direct,mention,chatter,refused]").Raw, `["`+reason+`","","",false]`)
			sender.For(t).Say(session.ID, "x")
			Equal(t, wakes(session.For(t)), reason != "")
		})
	}
	Equal(t, acme.OK("policy_preview", J{"session": acme.Register(J{}).ID, "sender": "globex"}).Get("refused").Bool(), true)

	for _, text := range []string{"@acme/idle long ago", "@acme/idle one", "chatter", "acme/idle two"} {
		colleague.Say("acme/#planning", text)
	}
	w.SQL(`UPDATE messaging.messages SET at = at - interval '8 days' WHERE text LIKE '%long ago'`)
	acme.OK("interrupt_policy", J{"mentions": true})
	Equal(t, acme.OK("policy_preview", J{"session": session.ID, "sender": "initech"}).Get("[mention,mentions_last_week]").Raw,
		`["mention",2]`)
}

func TestTheAuditLogSaysWhoDidWhatThroughWhichApp(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	bot := w.Tool(acme, "/mcp").Agent("bot")
	acme.Say(bot.ID, "private words")
	bot.OK("profile_set", J{"title": "x"})
	acme.Refused("invalid_request", "register", J{"kind": "standing", "name": "not valid"})
	log := acme.OK("audit", nil)
	Equal(t, log.Get("entries.#.[who,app,action]").Raw, `[["acme/bot","Agent's key","Changed a profile"],`+
		`["acme","Personal token: From the command line","Sent a message in person"],`+
		`["acme","Sample Tool","Created an agent"]]`)
	Lacks(t, log.Raw, "private words")
	Equal(t, acme.OK("audit", J{"app": "Sample Tool", "query": "ACME/bot"}).Get("total").Int(), 1)
	Equal(t, w.Account("globex").OK("audit", nil).Get("total").Raw, "0")
}
