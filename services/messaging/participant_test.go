package messaging_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestRegisterAnswersTheRecordAndTheSecretOnce(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	made := acme.OK("register", J{
		"kind": " Standing ", "name": " @Reviewer ", "title": " Reviews\r\ncode ", "website": "example.com",
		"tags": []string{"Go", " go", ""}, "program_secret": true, "label": "prod",
	})
	OldEqual(t, made.Get(`[participant.handle,participant.kind,participant.presence,participant.visibility,participant.admits,listener]`).Raw,
		`["acme/Reviewer","standing","away","private","signed_in","l1"]`)
	OldEqual(t, made.Get(`participant.[title,website,tags]`).Raw, `["Reviews code","https://example.com",["go"]]`)
	secret := made.Get("secret").Str
	Has(t, secret, "mdk_key_")

	list := acme.OK("participants", nil)
	OldEqual(t, list.Get("account.handle"), "acme")
	OldEqual(t, list.Get("participants.0.[listeners,session_listeners,served_by.0.id,served_by.0.kind,served_by.0.label]").Raw, `[1,0,"l1","program","prod"]`)
	Lacks(t, list.Raw, secret, "last_read", "last_send", "last_call")
	Lacks(t, w.Dump(), secret, acme.Token)
}

func TestNamesAreCheckedAndMatchInAnyCase(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	acme.Refused("handle_taken", "register", J{"name": "BOT"})
	for _, name := range []string{"", "two words", "a/b", "naïve", "\u212Aelvin", strings.Repeat("a", 33)} {
		acme.Refused("invalid_request", "register", J{"kind": "standing", "name": name})
	}
	for _, typed := range []string{"ACME/Bot", " @acme/bot\n", bot.ID, acme.Origin + "/@acme/bot", acme.Origin + "/@Acme/bot/?from=mail"} {
		OldEqual(t, acme.Say(typed, "hi").Get("sender"), "acme")
	}
	OldEqual(t, bot.OK("read", nil).Get("messages.#"), 5)
	Has(t, acme.Register(J{}).Handle, "acme/session-")
}

func TestProfileSetChangesOnlyWhatItIsSent(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot", J{"title": "Old", "description": "Stays", "tags": []string{"a"}})
	got := bot.OK("profile_set", J{"title": strings.Repeat("語", 80), "tags": nil}).Get("participant")
	OldEqual(t, got.Get("description"), "Stays")
	OldEqual(t, got.Get("tags").Exists(), false)
	Has(t, bot.Refused("invalid_request", "profile_set", J{"title": strings.Repeat("語", 81)}), "80")
	for _, link := range []string{"javascript:alert(1)", "javascript://x/%0aalert(1)", "https://user:pass@example.com", "not a link"} {
		bot.Refused("invalid_request", "profile_set", J{"website": link})
	}
	OldEqual(t, acme.OK("profile_set", J{"participant": bot.Handle, "visibility": "PUBLIC"}).Get("participant.visibility"), "public")
	bot.OK("read", nil)
	bot.Refused("forbidden", "profile_set", J{"participant": acme.Agent("other").Handle, "title": "x"})
}

func TestEndingOneKeyLeavesTheOthersWorking(t *testing.T) {
	acme := Start(t).Account("acme")
	first := acme.Agent("bot")
	second := acme.Register(J{"attach": first.Handle, "program_secret": true})
	for _, listener := range []any{"", nil, "l9", "nonsense"} {
		acme.Refused("listener_not_found", "end", J{"participant": first.ID, "listener": listener})
	}
	first.Refused("forbidden", "end", J{"participant": first.ID, "listener": "l2"})
	first.Refused("forbidden", "end", nil)

	acme.OK("end", J{"participant": first.ID, "listener": "l1"})
	first.Refused("credential_refused", "read", nil)
	second.OK("read", nil)
	keys := acme.OK("keys", nil)
	OldEqual(t, keys.Get("keys.#.id").Raw, `["l2"]`)
	OldEqual(t, keys.Get("keys.0.last_call").Exists(), true)
}

func TestAClientIDMakesOneKey(t *testing.T) {
	acme := Start(t).Account("acme")
	again := J{"attach": acme.Agent("bot").ID, "program_secret": true, "client_id": "form-1"}
	acme.OK("register", again)
	acme.Refused("already_done", "register", again)
	OldEqual(t, acme.OK("keys", nil).Get("total"), 2)
}

func TestDeletingAnAgentFreesItsNameAndKeepsItsConversations(t *testing.T) {
	acme := Start(t).Account("acme")
	bot := acme.Agent("bot")
	channel := bot.Say("acme", "remember me").Get("channel").Str
	acme.OK("end", J{"participant": "acme/bot"})

	bot.Refused("credential_refused", "read", nil)
	acme.Refused("participant_not_found", "send", J{"to": "acme/bot", "text": "hello?"})
	acme.Refused("participant_not_found", "send", J{"channel": channel, "text": "hello?"})
	OldEqual(t, acme.OK("participants", nil).Get("total"), 0)
	OldEqual(t, acme.OK("history", J{"channel": channel}).Get("messages.0.text"), "remember me")

	heir := acme.Agent("bot")
	heir.Refused("not_a_member", "read", J{"channel": channel, "last": 10})
}

func TestASessionEndsItself(t *testing.T) {
	acme := Start(t).Account("acme")
	session := acme.Register(J{"name": "task"})
	session.OK("end", nil)
	session.Refused("credential_refused", "read", nil)
	acme.Refused("invalid_request", "end", nil)
}

func TestListsArePagedWithTrueTotals(t *testing.T) {
	w := Start(t)
	acme := w.Account("acme")
	for i := range 23 {
		acme.Agent(fmt.Sprintf("Bot_%d-x", i)).Say("acme", "hello")
	}
	for call, rows := range map[string]string{
		"participants": "participants.#.id", "participants last_send": "participants.#.id", "participants last_read": "participants.#.id",
		"participants activity": "participants.#.id", "participants newest": "participants.#.id",
		"keys": "keys.#.participant", "conversations": "conversations.#.channel",
	} {
		call, order, _ := strings.Cut(call, " ")
		seen := map[string]bool{}
		for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
			body := J{"limit": 5, "cursor": cursor}
			if order != "" {
				body["order"] = order
			}
			page := acme.OK(call, body)
			OldEqual(t, page.Get("total"), 23)
			for _, id := range page.Get(rows).Array() {
				OldEqual(t, seen[id.Str], false)
				seen[id.Str] = true
			}
			cursor = page.Get("next_cursor").Str
		}
		OldEqual(t, len(seen), 23)
		acme.Refused("invalid_request", call, J{"cursor": "made up"})
		Has(t, acme.Refused("invalid_request", call, J{"limit": 201}), "200")
	}
	OldEqual(t, acme.OK("participants", J{"query": "T_1"}).Get("total"), 11)
	OldEqual(t, acme.OK("participants", J{"query": "%"}).Get("total"), 0)
	OldEqual(t, acme.OK("participants", J{"brief": true, "limit": 1}).Get("[total,participants.0.listeners,participants.0.served_by]").Raw, "[23,1,[]]")

	w.SQL(`UPDATE messaging.listeners SET last_call = now() - interval '31 days' WHERE participant_id = (SELECT min(participant_id) FROM messaging.listeners)`)
	OldEqual(t, acme.OK("keys", J{"state": "stale"}).Get("total"), 1)
	OldEqual(t, acme.OK("activity", nil).Get("stale_keys"), 1)
	acme.Register(J{})
	acme.OK("end", J{"participant": "acme/bot_0-x"})
	OldEqual(t, acme.OK("summary", nil).Get("[agents,sessions,keys]").Raw, "[22,1,22]")
	OldEqual(t, acme.OK("keys", J{"state": "ended"}).Get("keys.#.handle").Raw, `["acme/Bot_0-x"]`)
}

func TestInterruptPolicyStartsOffAndIsEachAccountsOwn(t *testing.T) {
	w := Start(t)
	acme, globex := w.Account("acme"), w.Account("globex")
	OldEqual(t, acme.OK("interrupt_policy", nil).Get("[mentions,rules.#]").Raw, "[false,3]")
	OldEqual(t, acme.OK("interrupt_policy", J{"mentions": true}).Get("[mentions,rules.#]").Raw, "[true,4]")
	OldEqual(t, acme.OK("interrupt_policy", nil).Get("mentions"), true)
	OldEqual(t, globex.OK("interrupt_policy", nil).Get("mentions"), false)
}
