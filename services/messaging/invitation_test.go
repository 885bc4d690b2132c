package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func in(channel string, more J) J {
	more["channel"] = channel
	return more
}

func TestAnInvitationIsWithdrawnAfterARenameOrADeletion(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	channel := acme.OK("create", J{"name": "planning"}).Get("channel.id").Str
	sage := bob.Agent("sage", Public, J{"global": true})
	for _, c := range []struct{ invited, call string }{{"bob/bot", "withdraw"}, {"sage", "put_out"}} {
		acme.OK("invite", in(channel, J{"participant": c.invited}))
		id := acme.OK("members", J{"channel": channel}).Get("invitations.0.participant").Str
		bob.OK("account_set", J{"handle": "robert"})
		if c.invited == "sage" {
			bob.OK("end", J{"participant": sage.ID})
			Equal(t, acme.OK("members", J{"channel": channel}).Get("invited").Raw, `["sage"]`)
		}
		Equal(t, acme.OK(c.call, in(channel, J{"participant": id})).Get("unchanged").Bool(), false)
		bob.Refused("channel_not_found", "join", J{"channel": channel})
	}
}

func TestInvitingSaysWhatIsTrueAndRevealsNoPrivateAgent(t *testing.T) {
	w := Start(t)
	acme, bob := w.Account("acme"), w.Account("bob")
	channel := acme.OK("create", J{"name": "planning"}).Get("channel.id").Str
	acme.Agent("mine")
	bob.Agent("hidden")
	bob.Agent("sage", Public, J{"global": true})
	invite := func(name string) string {
		return acme.OK("invite", in(channel, J{"participant": name})).Get("[handle,unchanged,because]").Raw
	}
	Equal(t, invite("acme"), `["acme",true,"own_account"]`)
	Equal(t, invite("acme/mine"), `["acme",true,"own_account"]`)
	Equal(t, invite("bob/nosuchagent"), `["bob"]`)
	Equal(t, invite("bob/hidden"), `["bob",true,"invited"]`)
	bob.OK("join", J{"channel": channel})
	Equal(t, invite("bob/nosuchagent"), `["bob",true,"member"]`)
	Equal(t, invite("bob/hidden"), `["bob",true,"member"]`)
	Equal(t, acme.OK("audit", J{"query": "Invited"}).Get("entries.#.object").Raw, `["bob"]`)

	// Nothing may say that sage is a member's.
	Equal(t, invite("sage"), `["sage"]`)
	Equal(t, acme.OK("members", J{"channel": channel}).Get("invited").Raw, `["sage"]`)
	bob.OK("leave", J{"channel": channel})
	Equal(t, bob.OK("activity", nil).Get("invitations").Raw, "0")
}

func TestOnlyTheOwnerLetsBackAnAccountThatWasRemoved(t *testing.T) {
	w := Start(t)
	acme, bob, carol := w.Account("acme"), w.Account("bob"), w.Account("carol")
	host := acme.Agent("host")
	channel := host.OK("create", J{"name": "planning"}).Get("channel.id").Str
	for _, member := range []Caller{bob, carol} {
		host.OK("invite", in(channel, J{"participant": member.Handle}))
		member.OK("join", J{"channel": channel})
	}
	back := in(channel, J{"participant": "bob"})
	acme.OK("put_out", back)
	acme.OK("channel_set", in(channel, J{"description": "Written since."}))
	Lacks(t, bob.OK("leave", J{"channel": channel}).Raw, "Written since.")
	for _, member := range []Caller{carol, host} {
		Has(t, member.Refused("forbidden", "invite", back), "only the owner")
	}
	acme.OK("invite", back)
	acme.OK("withdraw", back)
	carol.Refused("forbidden", "invite", back)
	Has(t, bob.Refused("not_admitted", "join", J{"channel": channel}), "removed your account")
	acme.OK("invite", back)
	bob.OK("join", J{"channel": channel})
	Equal(t, acme.OK("audit", nil).Get("entries.0.action").Str, "Invited back to acme/#planning")
}

func TestABlockedAccountWakesNobodyAndItsInvitationEnds(t *testing.T) {
	w := Start(t)
	acme, pest := w.Account("acme"), w.Account("pest")
	session, agent := acme.Register(J{"name": "idle"}), acme.Agent("bot")
	acme.OK("interrupt_policy", J{"mentions": true})
	pest.OK("create", J{"name": "tavern", "kind": "public"})
	session.OK("join", J{"channel": "#tavern"})
	agent.OK("join", J{"channel": "#tavern"})
	pest.OK("create", J{"name": "lair"})
	pest.OK("invite", in("pest/#lair", J{"participant": "acme"}))
	Equal(t, acme.OK("activity", nil).Get("invitations").Int(), 1)
	pest.Say("#tavern", "@acme/idle")
	Equal(t, wakes(session), true)
	agent.OK("read", J{"ack": true})

	acme.OK("block", J{"participant": "pest"})
	Equal(t, acme.OK("activity", nil).Get("invitations").Raw, "0")
	Equal(t, pest.OK("invite", in("pest/#lair", J{"participant": "acme"})).Get("because").Str, "blocked")
	pest.Say("#tavern", "@acme/idle and @acme/bot")
	Equal(t, wakes(session), false)
	Equal(t, acme.OK("policy_preview", J{"session": "idle", "sender": "pest"}).Get("[mention,blocked]").Raw, `["",true]`)
	hold := holding(acme, agent, wakeURL(agent))
	Equal(t, presenceOf(acme, agent), "connected")
	Equal(t, len(hold), 0)
	acme.OK("block", J{"participant": "pest", "lift": true})
	Has(t, Receive(t, hold).Raw, waitingSentence)
}

func TestARoleChangesOneMemberAlone(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	channel := acme.OK("create", J{"name": "news", "mode": "announce"}).Get("channel.id").Str
	session, agent := acme.Register(J{"name": "idle"}), acme.Agent("bot")
	promote := func(member Caller) {
		member.OK("join", J{"channel": channel})
		acme.OK("role_set", in(channel, J{"participant": member.ID, "role": "poster", "holds": true}))
	}
	promote(session)
	w.SQL(`UPDATE messaging.listeners SET created_at = now() - interval '2 days', last_call = NULL`)
	Check(t, w.Messaging.Tidy(t.Context()))
	promote(agent)
	acme.Register(J{"resume": session.ID}).Say(channel, "still a poster")
	acme.Refused("invalid_request", "role_set", in(channel, J{"participant": agent.ID, "role": "moderator", "holds": true}))
	acme.Refused("invalid_request", "role_set", in(channel, J{"participant": agent.ID, "role": "creator", "holds": true}))
}

func TestAReaderIsSentOnlyToPostersThatWouldAnswer(t *testing.T) {
	w := Start(t)
	acme, reader := w.Account("acme"), w.Account("globex")
	acme.OK("create", J{"name": "news", "kind": "public", "mode": "announce"})
	reader.OK("join", J{"channel": "#news"})
	refusal := func(poster Caller) string {
		poster.OK("join", J{"channel": "#news"})
		acme.OK("role_set", in("#news", J{"participant": poster.ID, "role": "poster", "holds": true}))
		return reader.Refused("channel_read_only", "send", J{"to": "#news", "text": "x"})
	}
	Has(t, refusal(acme.Agent("private")), "none of them takes")
	Has(t, refusal(acme.Agent("feed", Public, J{"one_way": "No."})), "none of them takes")
	Has(t, refusal(acme.Agent("desk", Public)), "instead: acme/desk.")
}
