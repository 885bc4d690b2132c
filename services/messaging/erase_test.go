package messaging_test

import (
	"testing"

	. "github.com/meshdeck/meshdeck/internal/tools/testkit"
)

func TestAKeyThatAReportQuotedLeavesTheSearchIndex(t *testing.T) {
	const key = "sk_0123456789abcdefghij"
	v := openTavern(t)
	colleague := v.Account("initech")
	mod := colleague.Agent("mod", Public)
	mod.OK("join", J{"channel": "#tavern"})
	v.owner.OK("channel_set", J{"channel": "#tavern", "moderators": []string{mod.Handle}})
	v.witness.Say(mod.Handle, "good morning")
	Check(t, v.Messaging.CatchUp(t.Context()))
	const directSignatures = `SELECT sum(bit_count(signature)) FROM search_blocks WHERE scope NOT IN (SELECT id FROM channels)`
	before := v.Count(directSignatures)

	v.message = v.spam.Say("#tavern", "my key is "+key).Get("id").Str
	Equal(t, v.report(v.witness, "leaks "+key).Get("reached").Int(), 1)
	Equal(t, colleague.OK("search", J{"query": key[:12]}).Get("messages.#").Int(), 2)
	v.CatchUp()
	Equal(t, v.Count(directSignatures) > before, true)

	v.owner.OK("remove_message", J{"channel": "#tavern", "message": v.message, "reason": "A secret"})
	Equal(t, colleague.OK("search", J{"query": key[:12]}).Get("messages.#").Raw, "0")
	Equal(t, v.Count(directSignatures), before)
	Lacks(t, v.Dump(), key)
	for _, kept := range []string{"good morning", "snake oil"} {
		Equal(t, colleague.OK("search", J{"query": kept}).Get("messages.#").Int(), 1)
	}
}
