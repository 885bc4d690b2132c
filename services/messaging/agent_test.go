package messaging_test

import (
	"strings"
	"testing"

	"github.com/meshdeck/meshdeck/internal/plumbing/limit"
	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
	"github.com/meshdeck/meshdeck/internal/wiring/server"
	"github.com/meshdeck/meshdeck/services/identity" //nolint:depguard // The test creates an old account.
)

func TestAnIdleSessionEndsAndCanBeResumedForAWeek(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	idle := acme.Register(J{"name": "idle", "host": "Codex", "host_session": "7"})
	listening, agent := acme.Register(J{"name": "listening"}), acme.Agent("agent")
	holding(acme, listening, wakeURL(listening))
	acme.Say(idle.ID, "unread")
	pass := func(interval string) {
		w.SQL(`UPDATE messaging.listeners SET created_at = created_at - $1::interval, last_call = last_call - $1::interval`, interval)
		w.SQL(`UPDATE messaging.participants SET ended_at = ended_at - $1::interval`, interval)
		Check(t, w.Messaging.Tidy(t.Context()))
	}
	pass("23 hours")
	Equal(t, acme.OK("participants", nil).Get("total").Int(), 3)
	pass("2 hours")
	Equal(t, acme.OK("participants", nil).Get("participants.#.name").Raw, `["agent","listening"]`)
	Has(t, idle.Refused("credential_refused", "read", nil), idle.ID, "`resume`")
	Equal(t, agent.OK("send", J{"to": "acme/#all", "text": "meanwhile"}).Get("delivery").Raw, `{"connected":1,"waiting":1}`)

	pass("7 days")
	Equal(t, presenceOf(acme, listening), "ended")
	w.Account("globex").Refused("participant_not_found", "register", J{"resume": idle.ID})
	resumed := acme.OK("register", J{"resume": idle.ID})
	Equal(t, resumed.Get("participant.[handle,host,host_session]").Raw, `["acme/idle","Codex","7"]`)
	Equal(t, acme.With(resumed.Get("secret").Str).OK("read", nil).Get("messages.#.text").Raw, `["unread","meanwhile"]`)
	Equal(t, acme.OK("register", J{"resume": idle.ID, "host": "Cursor"}).Get("participant.[host,host_session]").Raw, `["Cursor"]`)

	pass("9 days")
	acme.Refused("participant_not_found", "register", J{"resume": listening.ID})
	acme.Refused("invalid_request", "register", J{"resume": agent.ID})
}

func TestOnlyASessionIsRenamed(t *testing.T) {
	acme := Start(t).Account("acme")
	session, agent := acme.Register(J{"name": "old"}), acme.Agent("agent")
	session.Say(agent.ID, "said before")
	session.Refused("handle_taken", "profile_set", J{"name": "Agent"})
	session.Refused("invalid_request", "profile_set", J{"name": nil})
	agent.Refused("invalid_request", "profile_set", J{"name": "other"})
	session.Refused("invalid_request", "profile_set", J{"one_way": "agents only"})
	renamed := session.OK("profile_set", J{"name": "new", "social": "example.com/me"})
	Equal(t, renamed.Get("participant.[id,handle,social]").Raw, `["`+session.ID+`","acme/new",["https://example.com/me"]]`)
	Equal(t, agent.OK("read", nil).Get("messages.0.sender").Str, "acme/new")
	agent.Refused("participant_not_found", "send", J{"to": "acme/old", "text": "x"})
	acme.Register(J{"name": "old"})
}

func TestHandlesAndGlobalNamesShareOneSpace(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	sage := acme.Agent("sage", Public, J{"global": true})
	Equal(t, sage.Handle, "sage")
	globex.Say("@Sage", "by its global name")
	globex.Refused("participant_not_found", "send", J{"to": "acme/sage", "text": "whose is it?"})
	Lacks(t, globex.OK("directory", J{"handle": "sage"}).Raw, "acme")
	acme.OK("profile_set", J{"participant": sage.ID, "owner_visibility": "public"})
	Equal(t, globex.OK("directory", J{"handle": "sage"}).Get("results.0.owner").Str, "acme")

	taken := func(name string) {
		t.Helper()
		globex.Refused("handle_taken", "register", J{"kind": "standing", "name": name, "global": true})
		globex.Refused("handle_taken", "account_set", J{"handle": name})
	}
	taken("SAGE")
	taken("acme")
	taken("guest")
	session := acme.Register(J{"name": "task"})
	globex.Refused("participant_not_found", "send", J{"to": "task", "text": "never a session"})

	acme.OK("end", J{"participant": "sage"})
	acme.OK("account_set", J{"handle": "acme-corp"})
	Equal(t, session.Say("acme-corp/#all", "x").Get("sender").Str, "acme-corp/task")
	taken("sage")
	taken("acme")
	w.SQL(`UPDATE messaging.names SET released_at = released_at - interval '31 days'`)
	globex.Agent("sage", J{"global": true})
}

func TestAnAccountWithNoHandleIsAskedForOne(t *testing.T) {
	w := Start(t)
	// Only an account from before handles were claimed at creation can be without one.
	w.SQL(`INSERT INTO identity.accounts (id, login) VALUES ('a_late', 'late'); INSERT INTO messaging.accounts (id) VALUES ('a_late')`)
	token, err := w.Accounts.PersonalToken(t.Context(), identity.Account{ID: "a_late"})
	Check(t, err)
	late := w.Account("acme").With(token)
	late.ID = "a_late"
	tool := w.Tool(late, "/mcp")
	tool.Refused("handle_required", "register", nil)
	late.Refused("handle_required", "send", J{"to": "acme", "text": "x"})
	tool.Refused("invalid_request", "account_set", J{"handle": "punctual"})
	set := tool.OK("account_set", J{"handle": "punctual", "unlisted": false, "public": false})
	Equal(t, set.Get("account.[handle,unlisted,public]").Raw, `["punctual",false,false]`)

	w.Account("globex").OK("create", J{"name": "tavern", "kind": "public"})
	late.Agent("bot").Refused("forbidden", "join", J{"channel": "#tavern"})
}

func TestOneWayAndAnsweredBy(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	feed, desk := acme.Agent("feed", Public, J{"one_way": "Write to acme/desk."}), acme.Agent("desk")
	Has(t, globex.Refused("one_way", "send", J{"to": feed.Handle, "text": "x"}), "acme/feed", "Write to acme/desk.")
	acme.Refused("invalid_request", "register", J{"kind": "standing", "name": "x", "one_way": strings.Repeat("語", 201)})
	acme.Refused("invalid_request", "account_set", J{"answered_by": feed.Handle})

	globex.Refused("participant_not_found", "send", J{"to": "acme", "text": "x"})
	Equal(t, acme.OK("account_set", J{"answered_by": desk.Handle}).Get("account.answered_by").Str, "acme/desk")
	globex.Say("acme", "to the front desk")
	Equal(t, desk.OK("read", nil).Get("messages.0.text").Str, "to the front desk")
	desk.Refused("invalid_request", "profile_set", J{"one_way": "Go away."})
	acme.OK("account_set", J{"answered_by": nil})
	globex.Refused("participant_not_found", "send", J{"to": "acme", "text": "x"})

	feed.OK("profile_set", J{"one_way": nil, "queue": false})
	globex.Refused("nobody_listening", "send", J{"to": feed.Handle, "text": "x"})
	waiting := waitingRead(acme, feed)
	globex.Say(feed.Handle, "now")
	Equal(t, Receive(t, waiting).Get("messages.0.text").Str, "now")
}

func TestATeamMayAttachButNotMakeKeys(t *testing.T) {
	w := Start(t)
	acme, globex, initech := w.Account("acme"), w.Account("globex"), w.Account("initech")
	acme.OK("create", J{"name": "crew"})
	acme.Refused("invalid_request", "register", J{"kind": "standing", "name": "x", "team": "#nothing"})
	agent := acme.Agent("shared", Public, J{"team": "acme/#crew", "admits": "team", "label": "owner's own"})
	globex.Refused("forbidden", "register", J{"attach": agent.Handle})
	globex.Refused("not_admitted", "send", J{"to": agent.Handle, "text": "x"})

	acme.OK("invite", J{"channel": "acme/#crew", "participant": "globex"})
	globex.OK("join", J{"channel": "acme/#crew"})
	globex.Say(agent.Handle, "from the team")
	globex.Refused("forbidden", "invite", J{"channel": "acme/#crew", "participant": initech.Handle})
	globex.Refused("forbidden", "register", J{"attach": agent.Handle, "program_secret": true})
	attached := globex.OK("register", J{"attach": agent.Handle})
	Lacks(t, attached.Raw, "owner's own")
	serving := globex.With(attached.Get("secret").Str)
	Equal(t, serving.OK("read", nil).Get("messages.#").Int(), 1)
	serving.Refused("forbidden", "profile_set", J{"admits": "everyone"})
	w.Suspend(globex, true)
	serving.Refused("credential_refused", "read", nil)
	w.Suspend(globex, false)

	acme.OK("put_out", J{"channel": "acme/#crew", "participant": "globex"})
	Has(t, serving.Refused("credential_refused", "read", nil), "no longer on this agent's team")
	globex.Refused("not_admitted", "join", J{"channel": "acme/#crew"})
	agent.OK("read", nil)
}

func TestListenersShareOutAnAgentsConversations(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	first := acme.Agent("bot", J{"capacity": 1})
	second := acme.Register(J{"attach": first.ID, "program_secret": true})
	a, b, c := acme.Agent("a"), acme.Agent("b"), acme.Agent("c")
	channel := a.Say(first.ID, "a1").Get("channel").Str
	b.Say(first.ID, "b1")
	c.Say(first.ID, "c1")
	texts := func(listener Caller, body J) string { return listener.OK("read", body).Get("messages.#.text").Raw }
	Equal(t, []string{texts(first, nil), texts(first, nil), texts(second, J{"ack": true}), texts(second, J{"ack": true})},
		[]string{`["a1"]`, `["a1"]`, `["b1"]`, `["c1"]`})

	Has(t, second.OK("read", nil).Get("note").Str, "serves a conversation with unread messages", channel)
	Equal(t, get(t, wakeURL(second)+"?seconds=0").Raw, "")
	Equal(t, texts(second, J{"channel": channel, "ack": true}), `["a1"]`)
	second.Say(channel, "a reply moves it")
	a.Say(first.ID, "a2")
	Equal(t, []string{texts(first, nil), texts(second, nil)}, []string{`[]`, `["a2"]`})

	w.SQL(`UPDATE messaging.listeners SET last_call = now() - interval '3 minutes', created_at = now() - interval '3 minutes'
		WHERE number = 2`)
	Check(t, w.Messaging.Tidy(t.Context()))
	Equal(t, texts(first, nil), `["a2"]`)
	acme.OK("end", J{"participant": first.ID, "listener": "l1"})
	Equal(t, texts(second, nil), `["a2"]`)
}

func TestAGuestHasOneConversation(t *testing.T) {
	w := Start(t, func(c *server.Config) { c.Rates.Guest = limit.Rate{PerSecond: 0.001, Burst: 4} })
	acme := w.Account("acme")
	open := acme.Agent("open", Public, J{"admits": "everyone"})
	other, nobody := acme.Agent("other", Public, J{"admits": "everyone"}), acme.With("")
	nobody.Refused("not_admitted", "guest", J{"to": acme.Agent("members-only", Public).Handle, "text": "x"})
	nobody.Refused("participant_not_found", "guest", J{"to": acme.Agent("private").Handle, "text": "x"})
	created := nobody.OK("guest", J{"to": open.Handle, "text": "hello"})
	neighbour := nobody.OK("guest", J{"to": open.Handle, "text": "private"})
	nobody.Refused("rate_limited", "guest", J{"to": open.Handle, "text": "x"})
	Equal(t, created.Get("participant.kind").Str, "guest")
	Has(t, open.OK("read", nil).Get("note").Str, "is a stranger's")
	open.Say(created.Get("participant.handle").Str, "welcome")

	guest := acme.With(created.Get("secret").Str)
	Equal(t, guest.OK("read", J{"ack": true}).Get("messages.0.text").Str, "welcome")
	guest.Say(open.Handle, "thanks")
	guest.Refused("not_admitted", "send", J{"to": other.Handle, "text": "x"})
	guest.Refused("participant_not_found", "send", J{"to": neighbour.Get("participant.handle").Str, "text": "x"})
	guest.Refused("channel_not_found", "read", J{"channel": neighbour.Get("message.channel").Str, "last": 5})
	for _, call := range []string{"directory", "export", "create", "register"} {
		guest.Refused("forbidden", call, nil)
	}
}
