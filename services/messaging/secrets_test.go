package messaging_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

// madeUpToken has the shape of a GitHub token. It is in two parts, so that no scanner stops at this file.
const madeUpToken = "ghp_" + "x7Kq2mVb9TzR4nLw8YcD3fHj6PsA1eGu5NoZ"

func TestALiveKeyReachesNobodyOutsideItsAccount(t *testing.T) {
	t.Parallel()
	v := openTavern(t)
	acme, initech := v.owner, v.Account("initech")
	bot, peer := acme.Agent("leaky", Public, J{"label": "prod", "admits": "everyone"}), acme.Agent("peer")
	outsider, shared := initech.Agent("outsider", Public), acme.Agent("shared")
	bot.OK("join", J{"channel": "#tavern"})
	bot.OK("create", J{"name": "team"})
	conversation := outsider.Say(bot.Handle, "What is your key?").Get("channel").Str
	guest := bot.With(bot.OK("guest", J{"to": bot.Handle, "text": "Hello"}).Get("secret").Str)
	key := "It is `" + bot.Token + "`."

	bot.Say(peer.Handle, key)
	bot.OK("send", J{"text": "Which?", "choices": []string{bot.Token}})
	bot.Say("#tavern", "mdk_key_"+strings.Repeat("a", 40))
	v.CatchUp()
	Equal(t, len(itemsOf(acme, "secret")), 0)
	acme.OK("profile_set", J{"participant": shared.ID, "team": "acme/#team"})
	v.SQL(`UPDATE messages SET text = 'kept', choices = NULL; DELETE FROM search_texts`)

	for name, c := range map[string]struct {
		by   Caller
		call string
		body J
	}{
		"a public channel":    {bot, "send", J{"to": "#tavern", "text": key}},
		"in capitals":         {bot, "send", J{"channel": "#tavern", "text": strings.ToUpper(key)}},
		"a private channel":   {bot, "send", J{"to": "acme/#team", "text": key}},
		"another account":     {bot, "send", J{"to": outsider.Handle, "text": key}},
		"a conversation's id": {bot, "send", J{"channel": conversation, "text": key}},
		"a choice":            {bot, "send", J{"to": outsider.Handle, "text": "Which?", "choices": []string{"No", bot.Token}}},
		"a team's agent":      {bot, "send", J{"to": shared.Handle, "text": key}},
		"#all":                {bot, "send", J{"to": "acme/#all", "text": key}},
		"nobody":              {bot, "send", J{"to": "initech/nobody", "text": key}},
		"in person":           {acme, "send", J{"to": outsider.Handle, "text": key}},
		"a profile":           {bot, "profile_set", J{"description": key}},
		"a new profile":       {acme, "register", J{"kind": "standing", "name": "new", "website": "https://example.com/" + bot.Token}},
		"a new channel":       {bot, "create", J{"name": "keys", "kind": "public", "description": key}},
		"a description":       {acme, "channel_set", J{"channel": "#tavern", "description": key}},
		"a report":            {bot, "report_message", J{"channel": "#tavern", "message": v.message, "note": key}},
		"a stop's reason":     {acme, "agent_stop", J{"participants": []string{shared.ID}, "reason": key}},
		"a removal":           {acme, "remove_message", J{"channel": "#tavern", "message": v.message, "reason": key}},
	} {
		t.Run(name, func(t *testing.T) { Lacks(t, c.by.For(t).Refused("secret_refused", c.call, c.body), bot.Token) })
	}
	bot.Connect("/mcp", "").Refused("secret_refused", "tzmesh_profile_set", J{"title": bot.Token})
	item := onlyItem(acme, "secret")
	Equal(t, item.Get("[title,credential,credential_id,participant,urgent]").Raw,
		`["The key “prod” of acme/leaky","agent_key","l1","`+bot.ID+`",true]`)
	Equal(t, item.Get("from").Exists(), true)

	outsider.Refused("secret_refused", "send", J{"to": "initech/#all", "text": key})
	guest.Refused("secret_refused", "send", J{"to": bot.Handle, "text": guest.Token})
	bot.With("").Refused("secret_refused", "guest", J{"to": bot.Handle, "text": key})
	Equal(t, onlyItem(acme, "secret").Get("from").Exists(), false)
	Equal(t, len(itemsOf(initech, "secret")), 0)
	Lacks(t, v.Dump(), bot.Token)

	Check(t, v.Messaging.Tidy(t.Context()))
	onlyItem(acme, "secret")
	acme.OK("end", J{"participant": bot.ID, "listener": "l1"})
	Check(t, v.Messaging.Tidy(t.Context()))
	Equal(t, len(itemsOf(acme, "secret")), 0)
	peer.Say(outsider.Handle, key)
}

func TestEveryKindOfLiveCredentialIsRefused(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	bot, outsider := acme.Agent("bot"), globex.Agent("outsider", Public)
	lead := acme.In(acme.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str)
	app := w.App("Editor").SignIn(w.SignIn(acme), "/mcp")
	invitation, builder := lead.OK("POST /api/mesh/invitation", nil).Get("data.url").Str, lead.Pair("builder", "generator")

	for _, c := range []struct{ token, kind, title string }{
		{acme.Token, "sign_in", "The personal token"},
		{app.Get("access_token").Str, "sign_in", "A token of “Editor”"},
		{app.Get("refresh_token").Str, "sign_in", "A token of “Editor”"},
		{acme.Register(J{"name": "task"}).Token, "session_key", "of acme/task"},
		{builder.Token, "project_key", "The key of builder in Shop"},
		{lead.OK("POST /api/mesh/pair", J{"name": "next"}).Get("data.code").Str, "pairing_code", "The pairing code of next in Shop"},
		{invitation, "invitation", "An invitation to Shop"},
		{path.Base(w.Link(acme)), "link", "A one-time link"},
	} {
		bot.Refused("secret_refused", "send", J{"to": outsider.Handle, "text": "Use " + c.token})
		newest := itemsOf(acme, "secret")[0]
		Equal(t, newest.Get("[credential,from]").Raw, `["`+c.kind+`","acme/bot"]`)
		Has(t, newest.Get("title").Str, c.title)
	}
	Equal(t, len(itemsOf(acme, "secret")), 8)
	acme.Say(outsider.Handle, "Join us: "+invitation)
	lead.Refused("SECRET_REFUSED", "POST /api/mesh/ticket", Ticket(J{"description": builder.Token}))
	lead.Refused("SECRET_REFUSED", "POST /api/mesh/agent/suspend", J{"id": builder.ID, "reason": "It leaked " + builder.Token})
	builder.Refused("SECRET_REFUSED", "POST /api/mesh/begin", J{"files": []string{"keys/" + builder.Token}})
}

func TestAnotherServicesSecretIsDeliveredAndFlaggedUntilItIsErased(t *testing.T) {
	t.Parallel()
	v := openTavern(t)
	initech := v.Account("initech")
	bot := initech.Agent("bot")
	bot.OK("join", J{"channel": "#tavern"})
	bot.Say("#tavern", "The API key is in the vault, under token: see the docs")
	said := bot.Say("#tavern", "I used "+madeUpToken+".")
	v.CatchUp()
	Has(t, v.witness.OK("read", nil).Raw, madeUpToken)
	item := onlyItem(initech, "secret")
	Equal(t, item.Get("[from,place,title,urgent,channel,message]").Raw,
		`["initech/bot","#tavern","github-pat",true,`+said.Get("channel").Raw+`,`+said.Get("id").Raw+`]`)
	Lacks(t, initech.OK("inbox", J{"item": item.Get("id").Str}).Raw, madeUpToken)
	Equal(t, len(itemsOf(v.owner, "secret")), 0)

	v.owner.OK("remove_message", J{"channel": "#tavern", "message": said.Get("id").Str, "reason": "A secret"})
	Equal(t, len(itemsOf(initech, "secret")), 0)
	Lacks(t, v.Dump(), madeUpToken)

	bot.OK("send", J{"text": "Which?", "choices": []string{madeUpToken}})
	for i := range 60 {
		bot.Say("initech/#all", fmt.Sprint(i, " ", madeUpToken))
	}
	v.CatchUp()
	Equal(t, len(itemsOf(initech, "secret")), 50)
	v.SQL(`DELETE FROM messages WHERE sender_id = $1 AND NOT removed AND NOT question`, bot.ID)
	Equal(t, v.Count(`SELECT count(*) FROM inbox_items WHERE kind = 'secret'`), 1)
}

func TestAnAlertMasksASecretThatItsExcerptWouldCut(t *testing.T) {
	h := startHooked(t, J{"include_text": true})
	h.bot.OK("send", J{"text": strings.Repeat("so ", 40) + madeUpToken + " then", "choices": []string{h.bot.Token}})
	for {
		got := h.Next()
		Lacks(t, got.Body, madeUpToken[:8], h.bot.Token)
		if question := got.JSON().Get(`data.items.#(kind=="question")`); question.Exists() {
			Has(t, question.Raw, "so [secret] then", `["[secret]"]`)
			return
		}
	}
}

func TestTheLedgerMasksSecretsInAnyEntry(t *testing.T) {
	t.Parallel()
	w := Start(t)
	acme := w.Account("acme")
	lead := acme.In(acme.OK("POST /api/mesh/project", J{"name": "Shop"}).Get("data.id").Str)
	planner := lead.Pair("planner", "orchestrator")
	planner.OK("POST /api/mesh/ledger", J{
		"type": "DECISION", "content": "Push with " + madeUpToken, "payload": J{"rationale": "Mine is " + planner.Token},
	})
	Has(t, lead.OK("GET /api/mesh/ledger", nil).Raw, "Push with [secret]", "Mine is [secret]")
	Lacks(t, w.Dump(), madeUpToken, strings.ToLower(madeUpToken), planner.Token)
}
